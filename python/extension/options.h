/* What opening a file takes from Python: its options, its bytes if it has no name, and a place for warnings.
 */
#ifndef H5Q_PYTHON_OPTIONS_H
#define H5Q_PYTHON_OPTIONS_H

#include "module.h"

#include <pthread.h>

/* A warning that the library gave on any thread, and that waits for a thread with the GIL. */
typedef struct warning {
    struct warning *next;
    pthread_t thread;
    h5q_error cause;
} warning;

typedef warning *_Atomic warning_queue;

/* Empty the queue into a list that has the earliest warning first. Release that with free_warnings. */
warning *take_warnings(warning_queue *queue);
void free_warnings(warning *first);

/* `given` is a dict with the names of the fields. Its strings are borrowed. */
bool parse_options(PyObject *given, warning_queue *warnings, h5q_options *options);

/* An h5q_read_fn whose context is a Python function of an offset and a count. The options must allow one
 * thread only, so that it runs on the thread that called the library. Its exception then stays set until
 * that call returns. */
int read_through_python(void *function, uint64_t offset, void *buffer, size_t count);

#endif
