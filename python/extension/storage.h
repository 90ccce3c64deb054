/* Methods of Dataset that tell how its values are stored. h5quill/_core.pyi gives the form of their results.
 */
#ifndef H5Q_PYTHON_STORAGE_H
#define H5Q_PYTHON_STORAGE_H

#include "node.h"

PyObject *describe_storage(node *n, PyObject *no_arguments);
PyObject *list_mappings(node *n, PyObject *no_arguments);
PyObject *list_chunks(node *n, PyObject *no_arguments);
PyObject *find_chunk(node *n, PyObject *arguments);

/* Its number, whether it is optional, its values and its name. */
PyObject *describe_filter(const h5q_filter *filter);

#endif
