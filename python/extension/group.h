/* The part of Group that is in C: finding objects and links. */
#ifndef H5Q_PYTHON_GROUP_H
#define H5Q_PYTHON_GROUP_H

#include "node.h"

bool add_group_type(PyObject *module);

#endif
