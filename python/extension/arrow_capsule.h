/* Datasets as the capsule of Arrow's PyCapsule interface. */
#ifndef H5Q_PYTHON_ARROW_CAPSULE_H
#define H5Q_PYTHON_ARROW_CAPSULE_H

#include "module.h"

bool add_arrow_functions(PyObject *module);

#endif
