/* The methods of a group that make, move, remove and copy links. _core.pyi gives their arguments. */
#ifndef H5Q_PYTHON_LINKS_H
#define H5Q_PYTHON_LINKS_H

#include "node.h"

PyObject *make_link(node *group, PyObject *arguments);
PyObject *move_link(node *group, PyObject *arguments);
PyObject *remove_link(node *group, PyObject *name);
PyObject *copy_object(node *group, PyObject *arguments);

#endif
