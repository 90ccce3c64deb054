/* The part of Dataset that is in C: its shape, its dtype and reading. */
#ifndef H5Q_PYTHON_DATASET_H
#define H5Q_PYTHON_DATASET_H

#include "node.h"

bool add_dataset_type(PyObject *module);

#endif
