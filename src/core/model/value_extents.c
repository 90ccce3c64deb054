#include "core/model/value_extents.h"

typedef struct {
    h5q_vector *extents;
    h5q_error *err;
} chunk_lister;

static bool add_chunk(void *context, const h5q_chunk *chunk) {
    const chunk_lister *lister = context;
    h5q_include_extent(lister->extents, (h5q_extent){chunk->offset, chunk->size}, lister->err);
    return h5q_ok(lister->err);
}

void h5q_include_values(h5q_vector *extents, const h5q_object *dataset, h5q_error *err) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    if (storage->layout == H5Q_CHUNKED)
        h5q_each_chunk(dataset, add_chunk, &(chunk_lister){extents, err}, NULL);
    if (storage->layout == H5Q_CONTIGUOUS && storage->offset != H5Q_NO_ADDRESS)
        h5q_include_extent(extents, (h5q_extent){storage->offset, storage->size}, err);
}
