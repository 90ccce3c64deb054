#include "core/read/twins.h"

#include "core/read/chunk.h"
#include "core/read/follow.h"
#include "core/select/ordinal.h"
#include "core/type/convert.h"

#include <string.h>

static bool is_plain(const h5q_array *array) {
    return array->storage.layout == H5Q_CHUNKED && array->grid.filtered && !array->derivation &&
           !array->space->editor && !h5q_wants_prefetch(array->space);
}

static bool is_same_filter(const h5q_filter *a, const h5q_filter *b) {
    return a->id == b->id && a->value_count == b->value_count &&
           (!a->value_count || memcmp(a->values, b->values, a->value_count * sizeof *a->values) == 0);
}

bool h5q_may_be_twins(const h5q_array *a, const h5q_array *b) {
    if (!is_plain(a) || !is_plain(b) || a->storage.filter_count != b->storage.filter_count ||
        a->type->indirect || !h5q_same_type(a->type, b->type))
        return false;
    for (size_t i = 0; i < a->storage.filter_count; i++)
        if (!is_same_filter(&a->storage.filters[i], &b->storage.filters[i])) return false;
    size_t with_element_size = a->shape.rank + 1;
    return memcmp(a->layout.chunk_dims, b->layout.chunk_dims, with_element_size * sizeof(uint64_t)) == 0;
}

static bool is_stored_alike(const h5q_array *const arrays[2], h5q_scratch *const scratch[2],
                            const uint64_t *cell) {
    h5q_error err;
    h5q_chunk_record records[2];
    for (int side = 0; side < 2; side++)
        if (h5q_is_live(arrays[side]->space) ||
            !h5q_look_up_chunk(scratch[side], arrays[side], cell, &records[side], h5q_clear(&err)) ||
            records[side].address == H5Q_NO_ADDRESS)
            return false;
    uint64_t size = records[0].size;
    if (size != records[1].size || h5q_skipped_filters(arrays[0], cell, &records[0]) !=
                                       h5q_skipped_filters(arrays[1], cell, &records[1]))
        return false;

    for (int side = 0; side < 2; side++) {
        scratch[side]->chunk.data = NULL; /* it may lie in the buffer that is used next */
        if (!h5q_buffer_reserve(&scratch[side]->stored, size, &err) ||
            !h5q_read_at(arrays[side]->space, records[side].address, scratch[side]->stored.data, size,
                         "chunk", &err) ||
            h5q_is_live(arrays[side]->space))
            return false;
    }
    return memcmp(scratch[0]->stored.data, scratch[1]->stored.data, size) == 0;
}

bool h5q_are_twins_in(const h5q_array *const arrays[2], h5q_scratch *const scratch[2],
                      const h5q_checked_selection *selection, const h5q_box *box) {
    /* The second array must get any warning that the first has had. */
    if (!selection->is_everything || *arrays[0]->warned) return false;
    const uint64_t *chunk_dims = arrays[0]->layout.chunk_dims;
    uint64_t counts[H5Q_MAX_RANK], cell[H5Q_MAX_RANK];
    for (unsigned d = 0; d < box->rank; d++) {
        uint64_t end = box->first[d] + box->length[d];
        if (box->first[d] % chunk_dims[d] || (end % chunk_dims[d] && end != selection->shape[d]))
            return false;
        counts[d] = h5q_divide_up(box->length[d], chunk_dims[d]);
    }
    for (uint64_t i = 0, count = h5q_product(counts, box->rank); i < count; i++) {
        h5q_coordinates_in(counts, box->rank, i, cell);
        for (unsigned d = 0; d < box->rank; d++) cell[d] += box->first[d] / chunk_dims[d];
        if (!is_stored_alike(arrays, scratch, cell)) return false;
    }
    return true;
}
