/* The names of links and attributes, and the paths that they form. */
#ifndef H5Q_PYTHON_NAMES_H
#define H5Q_PYTHON_NAMES_H

#include "node.h"

typedef h5q_list *list_fn(const h5q_object *owner, h5q_order order, h5q_error *error);

/* A tuple of the names that are intact, in h5py's order, and None or the exception that tells of the others.
 */
PyObject *list_names(node *owner, list_fn *list);

typedef h5q_status count_fn(const h5q_object *owner, uint64_t *count, h5q_error *error);
PyObject *count_names(node *owner, count_fn *count);

/* Where `path` leads from the group at `base`, without needless dots and slashes. Release it with free().
 * NULL if that takes a `base` and it is NULL, or for want of memory. It needs no GIL and sets no exception.
 */
char *join_path(const char *base, const char *path);

/* The exception that raise_error raises, as an object. */
PyObject *new_exception(const open_file *s, const char *path, const h5q_error *error);

#endif
