/* The methods of a dataset that change it. _core.pyi gives their arguments. */
#ifndef H5Q_PYTHON_WRITE_H
#define H5Q_PYTHON_WRITE_H

#include "node.h"

int assign_to_dataset(node *n, PyObject *key, PyObject *value);
PyObject *write_to_dataset(node *n, PyObject *arguments);
PyObject *append_to_dataset(node *n, PyObject *rows);
PyObject *resize_dataset(node *n, PyObject *arguments, PyObject *keywords);
PyObject *store_chunk(node *n, PyObject *arguments);

#endif
