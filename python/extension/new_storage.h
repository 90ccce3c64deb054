/* The shape and the storage of a new dataset or attribute, from the package's description of them. */
#ifndef H5Q_PYTHON_NEW_STORAGE_H
#define H5Q_PYTHON_NEW_STORAGE_H

#include "gather.h"

typedef struct {
    h5q_shape shape;
    uint64_t dims[H5Q_MAX_RANK], max_dims[H5Q_MAX_RANK];
} new_shape;

/* `dims` is None for a null dataspace, and `max_dims` may be None. */
bool parse_shape(PyObject *dims, PyObject *max_dims, new_shape *shape);

/* Zero it first, and release it afterwards, on failure too. */
typedef struct {
    h5q_storage storage;
    uint64_t chunk_dims[H5Q_MAX_RANK];
    gathered fill;
    PyObject *kept;
} new_storage;

/* `given` has the fields of h5quill/_new_dataset.py's NewStorage, and must outlive the result. */
bool parse_storage(PyObject *given, const h5q_new_object *dataset, new_storage *storage);
void release_storage(new_storage *storage);

/* Functions of the module. */
PyObject *spelled_filters(PyObject *module, PyObject *compression);
PyObject *can_encode(PyObject *module, PyObject *id);
PyObject *list_decoders(PyObject *module, PyObject *no_arguments);

#endif
