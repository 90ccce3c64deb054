/* The part of AttributeManager that is in C. */
#ifndef H5Q_PYTHON_ATTRIBUTES_H
#define H5Q_PYTHON_ATTRIBUTES_H

#include "node.h"

bool add_attributes_type(PyObject *module);
PyObject *new_attributes(node *owner);

#endif
