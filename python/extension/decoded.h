/* Decoded objects, as nodes that only h5quill/_decoded.py sees. */
#ifndef H5Q_PYTHON_DECODED_H
#define H5Q_PYTHON_DECODED_H

#include "module.h"

bool add_decoding_functions(PyObject *module);

#endif
