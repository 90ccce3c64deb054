#include "format/index/kinds.h"

#include <stdlib.h>

static const h5q_index_ops *const kinds[] = {
    [H5Q_INDEX_BTREE1] = &h5q_btree1_index,
    [H5Q_INDEX_SINGLE] = &h5q_single_index,
    [H5Q_INDEX_IMPLICIT] = &h5q_implicit_index,
    [H5Q_INDEX_FIXED_ARRAY] = &h5q_fixed_array_index,
    [H5Q_INDEX_EXTENSIBLE_ARRAY] = &h5q_extensible_array_index,
    [H5Q_INDEX_BTREE2] = &h5q_btree2_index,
};

static const h5q_chunk_record never_written = {.address = H5Q_NO_ADDRESS};

/* An unlimited dimension counts as the slowest, so that growth appends. */
static void order_axes(h5q_index *index) {
    const h5q_shape *shape = index->grid->shape;
    unsigned count = 0;
    for (unsigned d = 0; d < shape->rank; d++)
        if (shape->max_dims[d] == H5Q_UNLIMITED) index->axes[count++] = d;
    for (unsigned d = 0; d < shape->rank; d++)
        if (shape->max_dims[d] != H5Q_UNLIMITED) index->axes[count++] = d;
    for (unsigned i = 0; i < shape->rank; i++) {
        unsigned d = index->axes[i];
        index->extents[i] = h5q_divide_up(shape->max_dims[d], index->grid->layout->chunk_dims[d]);
    }
}

static bool is_empty(const h5q_index *index) {
    return index->grid->layout->address == H5Q_NO_ADDRESS;
}

h5q_index *h5q_open_index(const h5q_chunk_grid *grid, h5q_error *err) {
    const h5q_index_ops *ops = kinds[grid->layout->index];
    h5q_index *index = h5q_alloc_zeroed(1, ops->size, err);
    if (!index) return NULL;
    index->ops = ops;
    index->grid = grid;
    order_axes(index);
    if (is_empty(index) || ops->open(index, err)) return index;
    h5q_close_index(index);
    return NULL;
}

void h5q_close_index(h5q_index *index) {
    if (index) h5q_free_nodes(&index->nodes);
    free(index);
}

/* A damaged dimension over a lost part of the index makes losses without end, and no output. A file holds
 * no more chunks than it has bytes, nor many more values than a thousand to the byte. */
static void give_up_if_endless(h5q_index *index, h5q_error *err) {
    enum { VALUES_PER_BYTE = 1024, LEAST_FILE_SIZE = 1 << 16 };
    const h5q_chunk_grid *grid = index->grid;
    const h5q_file_info *info = &grid->space->info;
    if (index->lost_bytes > h5q_max(h5q_max(info->size, info->expected_size), LEAST_FILE_SIZE)) {
        err->code = H5Q_LIMIT;
        h5q_explain(err, "gave up, as more is lost than the file could hold");
    }
    uint64_t values = h5q_product(grid->layout->chunk_dims, grid->shape->rank);
    index->lost_bytes = h5q_add(index->lost_bytes, h5q_divide_up(values, VALUES_PER_BYTE));
}

bool h5q_find_chunk(h5q_index *index, const uint64_t *position, h5q_chunk_record *record, h5q_error *err) {
    *record = never_written;
    if (is_empty(index) || index->ops->find(index, position, record, err)) return true;
    if (err->code == H5Q_CORRUPT || err->code == H5Q_TRUNCATED) give_up_if_endless(index, err);
    return false;
}

bool h5q_walk_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    return is_empty(index) || index->ops->walk(index, visitor, err);
}

/* The width of the size is what the record has left over, which suits every layout version. */
void h5q_decode_chunk_record(const h5q_index *index, h5q_cursor *c, size_t size, h5q_chunk_record *record) {
    *record = (h5q_chunk_record){.address = h5q_address(c), .size = index->grid->chunk_bytes};
    if (!index->grid->filtered) {
        h5q_need(c, size == c->offset_size, "its records do not suit unfiltered chunks");
    } else if (h5q_need(c, size > c->offset_size + 4 && size <= c->offset_size + 36,
                        "its records do not suit filtered chunks")) {
        record->size = h5q_uint(c, (unsigned)size - c->offset_size - 4);
        record->mask = h5q_u32(c);
    }
}

bool h5q_find_in_array(h5q_index *index, const uint64_t *position, h5q_chunk_record *record, h5q_error *err) {
    uint64_t number = 0, span;
    for (unsigned i = 0; i < index->grid->shape->rank; i++)
        number = h5q_add(h5q_mul(number, index->extents[i]), position[index->axes[i]]);
    return number >= index->elements || index->ops->element(index, number, record, &span, err);
}

static void position_of(const h5q_index *index, uint64_t number, uint64_t *position) {
    for (unsigned i = index->grid->shape->rank; i--;) {
        uint64_t extent = h5q_max(index->extents[i], 1);
        position[index->axes[i]] = i ? number % extent : number;
        number /= extent;
    }
}

bool h5q_walk_array(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    uint64_t position[H5Q_MAX_RANK];
    for (uint64_t number = 0, span; number < index->elements; number = h5q_add(number, span)) {
        h5q_chunk_record record = never_written;
        span = 1;
        if (index->ops->element(index, number, &record, &span, err) && record.address != H5Q_NO_ADDRESS) {
            span = 1;
            position_of(index, number, position);
            visitor->visit(visitor->context, position, &record, err);
        }
        if (!h5q_ok(err) && !h5q_step_over(visitor->damage, err)) return false;
    }
    return true;
}

bool h5q_page_is_written(h5q_cursor bitmap, uint64_t page) {
    h5q_skip(&bitmap, page / 8);
    return h5q_u8(&bitmap) & 0x80U >> page % 8;
}
