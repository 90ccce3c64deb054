#include "core/format/index/kinds.h"

#include <assert.h>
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

/* The arrays number their chunks over the maximum shape, which says nothing unless it is of this form. */
static bool suits_dataspace(const h5q_chunk_grid *grid, h5q_error *err) {
    unsigned unlimited = 0;
    for (unsigned d = 0; d < grid->shape->rank; d++) unlimited += grid->shape->max_dims[d] == H5Q_UNLIMITED;
    h5q_index_kind kind = grid->layout->index;
    bool is_fixed = kind == H5Q_INDEX_IMPLICIT || kind == H5Q_INDEX_FIXED_ARRAY;
    if ((is_fixed && unlimited > 0) || (kind == H5Q_INDEX_EXTENSIBLE_ARRAY && unlimited > 1))
        return h5q_fail(err, H5Q_CORRUPT, h5q_offset_of(grid->space, grid->layout->address),
                        "chunk index: its kind does not allow %u unlimited dimensions", unlimited);
    return true;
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
    index->generation = grid->generation;
    order_axes(index);
    if (is_empty(index) || (suits_dataspace(grid, err) && ops->open(index, err))) return index;
    h5q_close_index(index);
    return NULL;
}

bool h5q_index_is_current(const h5q_index *index) {
    return index->generation == index->grid->generation;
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

bool h5q_find_chunk(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err) {
    *record = never_written;
    if (is_empty(index) || index->ops->find(index, cell, record, err)) return true;
    if (err->code == H5Q_CORRUPT || err->code == H5Q_TRUNCATED) give_up_if_endless(index, err);
    return false;
}

bool h5q_walk_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    return is_empty(index) || index->ops->walk(index, visitor, err);
}

bool h5q_verify_chunks(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    assert(visitor->damage);
    index->is_verifying = true;
    bool walked = h5q_walk_chunks(index, visitor, err);
    index->is_verifying = false;
    return walked;
}

void h5q_warn_of_index(h5q_index *index, const char *problem) {
    if (!index->has_warned)
        h5q_warn_at(index->grid->space, index->grid->layout->address, "chunk index", problem);
    index->has_warned = true;
}

void h5q_plan_block(h5q_index_plan *plan, uint64_t address, uint64_t size) {
    h5q_error ignored;
    if (address == H5Q_NO_ADDRESS || h5q_map_get(&plan->listed, 0, address) ||
        !h5q_map_put(&plan->listed, 0, address, 1, h5q_clear(&ignored)))
        return;
    h5q_add_extent(&plan->extents, address, size);
    plan->bytes = h5q_add(plan->bytes, size);
}

bool h5q_carry_out_plan(const h5q_index *index, h5q_index_plan *plan) {
    h5q_prefetch(index->grid->space, plan->extents.items, plan->extents.count, H5Q_METADATA);
    bool has_next = plan->extents.count && plan->bytes < H5Q_MOST_PLANNED_BYTES;
    h5q_vector_free(&plan->extents);
    h5q_map_free(&plan->listed);
    *plan = (h5q_index_plan){.step = plan->step + 1};
    return has_next;
}

/* The first fault ends it, as the lookups that follow will meet and report that. */
void h5q_prefetch_index(h5q_index *index, const uint64_t *cells, size_t count) {
    if (!h5q_wants_prefetch(index->grid->space) || is_empty(index) || !index->ops->plan) return;
    h5q_error err;
    h5q_clear(&err);
    h5q_index_plan plan = {0};
    do {
        for (size_t i = 0; i < count && plan.bytes < H5Q_MOST_PLANNED_BYTES && h5q_ok(&err); i++)
            index->ops->plan(index, cells + i * index->grid->shape->rank, &plan, &err);
    } while (h5q_carry_out_plan(index, &plan) && h5q_ok(&err));
}

/* The width of the size is what the record has left over, which suits every layout version. */
void h5q_decode_chunk_record(const h5q_index *index, h5q_cursor *c, size_t size, h5q_chunk_record *record) {
    *record = (h5q_chunk_record){.address = h5q_address(c), .size = index->grid->chunk_bytes};
    if (!index->grid->filtered) {
        h5q_need(c, size == c->offset_size, "its records do not suit unfiltered chunks");
    } else if (h5q_need(c,
                        size > c->offset_size + H5Q_FILTER_MASK_SIZE &&
                            size <= c->offset_size + H5Q_WIDEST_FIELD + H5Q_FILTER_MASK_SIZE,
                        "its records do not suit filtered chunks")) {
        record->size = h5q_uint(c, (unsigned)size - c->offset_size - H5Q_FILTER_MASK_SIZE);
        record->mask = h5q_u32(c);
    }
}
