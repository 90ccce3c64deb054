/* Changing an object's attributes. */
#ifndef H5Q_PYTHON_SET_ATTRIBUTE_H
#define H5Q_PYTHON_SET_ATTRIBUTE_H

#include "node.h"

/* Set an attribute to a str, a number, or a list or array of numbers. Returns 1 if it is done, -1 on failure,
 * and 0 for any other value. */
int set_plain_attribute(node *owner, PyObject *name, PyObject *value);

/* The arguments are those of Attributes._set in _core.pyi. */
PyObject *set_attribute(node *owner, PyObject *arguments);
PyObject *rename_attribute(node *owner, PyObject *arguments);
bool delete_attribute(node *owner, PyObject *name);

#endif
