/* The chunks of Zarr's references, which become Python's objects without going through JSON. Parsing that
 * would take three times as long as finding them. */
#ifndef H5Q_PYTHON_ZARR_CHUNKS_H
#define H5Q_PYTHON_ZARR_CHUNKS_H

#include "module.h"

#include "core/base/memory.h"
#include "h5quill_toolkit.h"

/* It starts as zeros. */
typedef struct {
    h5q_vector places;
    h5q_vector texts; /* of char: the URL and then each key, with their NULs */
    h5q_error error;
} zarr_chunks;

/* This needs no GIL. False, with chunks->error set, if memory runs out. */
bool keep_zarr_chunk(zarr_chunks *chunks, const h5q_zarr_chunk *chunk);
/* A dict with [url, offset, size] for each key. */
PyObject *describe_zarr_chunks(const zarr_chunks *chunks);
void free_zarr_chunks(zarr_chunks *chunks);

#endif
