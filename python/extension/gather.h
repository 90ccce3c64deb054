/* From the caller's values to an h5q_source that the library can read without the GIL. */
#ifndef H5Q_PYTHON_GATHER_H
#define H5Q_PYTHON_GATHER_H

#include "h5quill_edit.h"
#include "value_type.h"

/* Zero it first, and release it afterwards, on failure too. */
typedef struct {
    h5q_source source;
    Py_buffer view;
    PyObject *kept; /* NULL, or a list of all that the source points into */
} gathered;

/* `given` is a tuple of a C-contiguous array and the Type of its items. */
bool gather_values(PyObject *given, gathered *values);

/* The common case, which needs no Python code: a C-contiguous ndarray of this machine's integers or floats.
 * Its shape is then in the view. False, with no exception and nothing to release, for any other object. */
bool gather_numbers(PyObject *array, gathered *values);

/* The same for an array that is to decide a new object's type, so that it must be no enum. `shape` gets the
 * `dims`, which have room for H5Q_MAX_RANK. */
bool gather_new_numbers(PyObject *array, gathered *values, h5q_shape *shape, uint64_t *dims);

/* The bytes of a str or bytes, which last as long as it does. */
bool gather_text(PyObject *string, gathering encoding, h5q_text *text);

void release_gathered(gathered *values);

#endif
