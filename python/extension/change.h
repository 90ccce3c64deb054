/* What lies around every call that changes a file. */
#ifndef H5Q_PYTHON_CHANGE_H
#define H5Q_PYTHON_CHANGE_H

#include "h5quill_edit.h"
#include "node.h"

/* Pin a node whose file is open for writing. `refusal` is the class of exception that h5py raises if the call
 * cannot be made. */
bool begin_change(node *n, PyObject *refusal);

/* Undo begin_change, after a call to the library that ended with `error`, about the link or attribute `name`,
 * which may be NULL. A value that was out of range is no failure, as in h5py. */
bool end_change(node *n, const char *name, const h5q_error *error, PyObject *refusal);

#endif
