/* The methods of a group that make objects. _core.pyi gives their arguments. */
#ifndef H5Q_PYTHON_CREATE_H
#define H5Q_PYTHON_CREATE_H

#include "node.h"

PyObject *make_object(node *group, PyObject *arguments);
PyObject *make_plain_dataset(node *group, PyObject *arguments);

#endif
