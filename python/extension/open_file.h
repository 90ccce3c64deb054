/* An open file, as all the Python objects that came from it share it.
 *
 * The library is called without the GIL, so another thread may call close() at any time. Whoever uses the
 * file or anything that came from it therefore pins the file first. close() takes effect at once for new
 * calls, but the file is released only when the last pin goes. The GIL guards the fields that are not atomic.
 */
#ifndef H5Q_PYTHON_OPEN_FILE_H
#define H5Q_PYTHON_OPEN_FILE_H

#include "options.h"

#include <stdatomic.h>

typedef struct {
    PyObject ob_base;
    h5q_file *handle;
    atomic_bool is_closed;
    size_t pins;
    struct node *nodes;   /* all that are open, since they must be closed before the file */
    h5q_heap *spare_heap; /* keeps its cache from one small read to the next */
    warning_queue warnings;
    PyObject *source; /* the name, bytes or function that the file is read from */
    PyObject *origin; /* the package's own record of how it was opened */
} open_file;

extern PyTypeObject *open_file_type;
bool add_open_file_type(PyObject *module);

/* Raises `if_closed` if the file is closed. */
bool pin_file(open_file *file, PyObject *if_closed);
/* Issue the library's warnings, as those of the object at `path`, which may be NULL. False if an exception is
 * set afterwards, whether by a warning or before. */
bool issue_warnings(open_file *file, const char *path);
void unpin_file(open_file *file);

/* "FILE: PATH: CAUSE (at byte N)". The file and the path may be NULL. */
PyObject *describe_error(const open_file *file, const char *path, const h5q_error *error);
/* Empty the queue into a list of such texts. */
PyObject *describe_warnings(const open_file *file, warning_queue *queue);

/* Raise the library's error about the object at `path`, which may be NULL, and return NULL. An exception that
 * is set already, by a file-like object or a signal, is the real cause and stays. */
void *raise_error(const open_file *file, const char *path, const h5q_error *error);

#endif
