#include "cli/unwritten.h"

enum { LARGE = 1 << 20 }; /* fewer elements are not worth a look at the chunk index */

static bool stop_at_once(void *context, const h5q_chunk *chunk) {
    (void)context, (void)chunk;
    return false;
}

bool is_large_and_unwritten(const h5q_object *array) {
    const h5q_info *info = h5q_describe(array);
    const h5q_storage *storage = info->storage;
    if (info->shape->elements < LARGE) return false;
    if (storage->layout == H5Q_CHUNKED) return h5q_each_chunk(array, stop_at_once, NULL, NULL) == H5Q_OK;
    return storage->layout == H5Q_CONTIGUOUS && storage->offset == H5Q_NO_ADDRESS && !storage->external_count;
}

uint64_t keep_first_element(slice *selected, unsigned rank) {
    uint64_t elements = selected->elements;
    if (!elements) return 1;
    for (unsigned d = 0; d < rank; d++) selected->ranges[d].count = 1;
    selected->elements = 1;
    return elements;
}
