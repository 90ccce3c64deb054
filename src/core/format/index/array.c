/* What the indexes that number their chunks have in common. */
#include "core/format/index/kinds.h"

#include <assert.h>

void h5q_decode_array_prefix(h5q_index *index, h5q_cursor *c) {
    h5q_version_byte(c, H5Q_ARRAY_VERSION, H5Q_ARRAY_VERSION);
    unsigned client = h5q_u8(c);
    /* The size of an element says this a third time, and decides. */
    if (h5q_ok(c->err) &&
        client != (index->grid->filtered ? H5Q_ARRAY_OF_FILTERED_CHUNKS : H5Q_ARRAY_OF_CHUNKS))
        h5q_warn_of_index(index, "it disagrees with the dataset on whether chunks are filtered");
}

static uint64_t number_of(const h5q_index *index, const uint64_t *cell) {
    uint64_t number = 0;
    for (unsigned i = 0; i < index->grid->shape->rank; i++)
        number = h5q_add(h5q_mul(number, index->extents[i]), cell[index->axes[i]]);
    return number;
}

static void cell_of(const h5q_index *index, uint64_t number, uint64_t *cell) {
    for (unsigned i = index->grid->shape->rank; i--;) {
        uint64_t extent = h5q_max(index->extents[i], 1);
        cell[index->axes[i]] = i ? number % extent : number;
        number /= extent;
    }
}

bool h5q_find_in_array(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err) {
    uint64_t number = number_of(index, cell), span;
    return number >= index->elements || index->ops->element(index, number, record, &span, err);
}

void h5q_plan_in_array(h5q_index *index, const uint64_t *cell, h5q_index_plan *plan, h5q_error *err) {
    uint64_t number = number_of(index, cell);
    if (number < index->elements) index->ops->plan_element(index, number, plan, err);
}

/* Prefetch the blocks of as many elements from `first` on as one plan holds. Returns where they end. */
static uint64_t prefetch_from(h5q_index *index, uint64_t first) {
    h5q_error err;
    h5q_clear(&err);
    h5q_index_plan plan = {0};
    uint64_t end = index->elements;
    do {
        uint64_t number = first;
        while (number < end && plan.bytes < H5Q_MOST_PLANNED_BYTES && h5q_ok(&err))
            number = h5q_add(number, index->ops->plan_element(index, number, &plan, &err));
        end = h5q_min(end, number);
    } while (h5q_carry_out_plan(index, &plan) && h5q_ok(&err));
    return end;
}

bool h5q_walk_array(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    uint64_t cell[H5Q_MAX_RANK];
    uint64_t prefetched = h5q_wants_prefetch(index->grid->space) && index->ops->plan ? 0 : index->elements;
    for (uint64_t number = 0, span; number < index->elements; number = h5q_add(number, span)) {
        if (number >= prefetched) prefetched = prefetch_from(index, number);
        h5q_chunk_record record = {.address = H5Q_NO_ADDRESS};
        span = 1;
        if (index->ops->element(index, number, &record, &span, err) && record.address != H5Q_NO_ADDRESS) {
            span = 1;
            cell_of(index, number, cell);
            visitor->visit(visitor->context, cell, &record, err);
        }
        assert(span > 0);
        if (!h5q_ok(err) && !h5q_step_over(visitor->damage, err)) return false;
    }
    return true;
}

bool h5q_page_is_written(h5q_cursor bitmap, uint64_t page) {
    h5q_skip(&bitmap, page / 8);
    return h5q_u8(&bitmap) >> (7 - page % 8) & 1;
}
