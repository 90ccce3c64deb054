/* The two indexes with no structure in the file: a single chunk, and chunks laid end to end. */
#include "core/format/index/kinds.h"

static bool open_single(h5q_index *index, h5q_error *err) {
    const h5q_chunk_grid *grid = index->grid;
    index->elements = 1;
    for (unsigned d = 0; d < grid->shape->rank; d++)
        if (grid->shape->dims[d] > grid->layout->chunk_dims[d])
            return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                            "layout: its single chunk is smaller than the dataset");
    return true;
}

static bool open_implicit(h5q_index *index, h5q_error *err) {
    const h5q_chunk_grid *grid = index->grid;
    if (grid->filtered)
        return h5q_fail(err, H5Q_CORRUPT, h5q_offset_of(grid->space, grid->layout->address),
                        "layout: filtered chunks have no index to give their sizes");
    index->elements = h5q_product(index->extents, grid->shape->rank);
    return h5q_mul(index->elements, grid->chunk_bytes) <=
               h5q_max(grid->space->info.expected_size, grid->space->info.size) ||
           h5q_fail(err, H5Q_CORRUPT, h5q_offset_of(grid->space, grid->layout->address),
                    "layout: its chunks are larger than the file");
}

static bool computed_element(h5q_index *index, uint64_t number, h5q_chunk_record *record, uint64_t *span,
                             h5q_error *err) {
    const h5q_layout_message *layout = index->grid->layout;
    record->address =
        h5q_min(h5q_add(layout->address, number * index->grid->chunk_bytes), H5Q_NO_ADDRESS - 1);
    /* Only the end of the file bounds the number of chunks, and all that follow it are lost together. */
    *span = index->elements - number;
    if (number && !h5q_space_holds(index->grid->space, record->address, 1, "chunk", err)) return false;
    record->size = layout->has_size ? layout->size : index->grid->chunk_bytes;
    record->mask = layout->single_mask;
    return true;
}

const h5q_index_ops h5q_single_index = {.size = sizeof(h5q_index),
                                        .open = open_single,
                                        .find = h5q_find_in_array,
                                        .walk = h5q_walk_array,
                                        .element = computed_element};
const h5q_index_ops h5q_implicit_index = {.size = sizeof(h5q_index),
                                          .open = open_implicit,
                                          .find = h5q_find_in_array,
                                          .walk = h5q_walk_array,
                                          .element = computed_element};
