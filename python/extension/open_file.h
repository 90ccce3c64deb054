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

typedef struct open_file {
    PyObject ob_base;
    h5q_file *handle;
    atomic_bool is_closed;
    bool is_remote;
    size_t pins, running_reads;
    struct node *nodes;   /* all that are open, since they must be closed before the file */
    h5q_heap *spare_heap; /* keeps its cache from one small read to the next */
    warning_queue warnings;
    PyObject *source; /* the name, bytes or function that the file is read from */
    PyObject *origin; /* the package's own record of how it was opened */

    /* A process that opens a file which it has under edit gets another open_file with the same handle. */
    struct open_file *host; /* the first of those: this one, or one that it holds a reference to */
    bool is_under_edit, may_write;
    struct open_file *next_edited;

    /* Only the host's count. */
    size_t openings;     /* that still have the handle */
    uint64_t changes;    /* grows with each call that may have changed the file */
    unsigned fork_count; /* of the process that opened it */
} open_file;

extern PyTypeObject *open_file_type;
bool add_open_file_type(PyObject *module);

/* One that has no handle yet. */
open_file *new_open_file(PyObject *source, PyObject *origin);

/* Raises `if_closed` if the file is closed. */
bool pin_file(open_file *file, PyObject *if_closed);
/* Issue the library's warnings, as those of the object at `path`, which may be NULL. False if an exception is
 * set afterwards, whether by a warning or before. */
bool issue_warnings(open_file *file, const char *path);
/* If this closes a file under edit, and its commit fails, an exception is set. */
void unpin_file(open_file *file);

/* "FILE: PATH: CAUSE (at byte N)". The file and the path may be NULL. */
PyObject *describe_error(const open_file *file, const char *path, const h5q_error *error);
/* Empty the queue into a list of such texts. */
PyObject *describe_warnings(const open_file *file, warning_queue *queue);

/* Raise the library's error about the object at `path`, which may be NULL, and return NULL. An exception that
 * is set already, by a file-like object or a signal, is the real cause and stays. */
void *raise_error(const open_file *file, const char *path, const h5q_error *error);

/* Raise the failure of a change with this message. It has the errno, and so the class, of a system call that
 * failed. */
void raise_system_error(const h5q_error *error, PyObject *message);

#endif
