/* Carrying out a conversion. These functions are called without the GIL, on any thread. Each takes the GIL
 * only to make Python objects, and for many at a time, so that it never waits for a file while it holds it.
 */
#ifndef H5Q_PYTHON_CONVERT_H
#define H5Q_PYTHON_CONVERT_H

#include "conversion.h"

/* An exception on its way from whichever thread raised it to the one that asked for the values. */
typedef struct {
    PyObject *type, *value, *traceback;
} carried_exception;

/* The state of one thread. After a failure, the cause is in `exception` if that is set, and else in `error`.
 */
typedef struct {
    const conversion *conversion;
    const h5q_object *array;
    carried_exception *exception; /* shared by the threads of a read; the GIL guards it */
    h5q_heap *heap;               /* opened when it is first needed; the caller closes it */
    h5q_error error;
} converter;

/* Fill `count` items of a new or valid array. The objects that they held are released. */
bool convert_elements(converter *c, const void *elements, size_t count, uint8_t *out);

/* Run Python's signal handlers. False if one raised an exception. */
bool check_signals(carried_exception *exception);

#endif
