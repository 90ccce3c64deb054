#ifndef H5Q_PYTHON_DECODE_STRINGS_H
#define H5Q_PYTHON_DECODE_STRINGS_H

#include "node.h"

/* See _core.pyi. */
PyObject *decode_strings(PyObject *module, PyObject *arguments);

#endif
