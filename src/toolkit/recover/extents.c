#include "toolkit/recover/extents.h"

#include "cli/text/memory.h"

void add_extent(h5q_vector *extents, h5q_extent extent) {
    if (extent.size) *(h5q_extent *)must_push(extents, sizeof extent) = extent;
}

typedef struct {
    h5q_vector *extents;
    h5q_extent held;
} chunk_lister;

static bool add_chunk(void *context, const h5q_chunk *chunk) {
    chunk_lister *lister = context;
    if (end_of(lister->held) != chunk->offset) {
        add_extent(lister->extents, lister->held);
        lister->held = (h5q_extent){chunk->offset, 0};
    }
    lister->held.size = h5q_add(lister->held.size, chunk->size);
    return true;
}

void add_storage_extents(h5q_vector *extents, const h5q_object *dataset) {
    const h5q_storage *storage = h5q_describe(dataset)->storage;
    chunk_lister lister = {.extents = extents};
    if (storage->layout == H5Q_CHUNKED) h5q_each_chunk(dataset, add_chunk, &lister, NULL);
    if (storage->layout == H5Q_CONTIGUOUS && storage->offset != H5Q_NO_ADDRESS)
        lister.held = (h5q_extent){storage->offset, storage->size};
    add_extent(extents, lister.held);
}

void add_extents_of(h5q_vector *extents, h5q_file *file, uint64_t address) {
    h5q_object *dataset = h5q_open_address(file, address, NULL);
    if (dataset) add_storage_extents(extents, dataset);
    h5q_close_object(dataset);
}

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const h5q_extent *)a)->offset, ((const h5q_extent *)b)->offset);
}

void merge_extents(h5q_vector *extents) {
    h5q_vector_sort(extents, sizeof(h5q_extent), by_offset);
    h5q_extent *all = extents->items;
    size_t kept = 0;
    for (size_t i = 0; i < extents->count; i++) {
        h5q_extent *last = kept ? &all[kept - 1] : NULL;
        if (last && all[i].offset <= end_of(*last))
            last->size = h5q_max(end_of(*last), end_of(all[i])) - last->offset;
        else
            all[kept++] = all[i];
    }
    extents->count = kept;
}

size_t first_extent_after(const h5q_vector *extents, uint64_t offset) {
    size_t low = 0, high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(extent_at(extents, middle)) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool overlaps_any(const h5q_vector *extents, h5q_extent extent) {
    size_t index = first_extent_after(extents, extent.offset);
    return index < extents->count && extent_at(extents, index).offset < end_of(extent);
}
