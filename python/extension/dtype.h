/* The dtype that h5py gives to a datatype. The library chooses it for numbers, and h5quill/_stored_types.py
 * builds the rest from a description made here.
 */
#ifndef H5Q_PYTHON_DTYPE_H
#define H5Q_PYTHON_DTYPE_H

#include "module.h"

PyObject *dtype_of(const h5q_type *type);

#endif
