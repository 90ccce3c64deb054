#include "toolkit/decode/sparse_search.h"

#include "core/read/slots.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILTER_SIZE = 1 << 16, /* a power of two */
    SPARSEST_FILTER = 16,  /* at most one place in so many is wanted */
    FEWEST_ENTRIES = 1 << 16,
    INDICES_AT_ONCE = 64
};

typedef struct {
    uint64_t number, index;
} candidate;

typedef struct {
    h5q_vector candidates; /* of the slab in this slot */
    h5q_error failure;
} search_slot;

struct entry_search {
    const sparse_matrix *matrix;
    const h5q_type *index_type;
    uint64_t line_length, first_entry;
    uint64_t lowest, highest;           /* of the wanted places */
    uint8_t may_be_wanted[FILTER_SIZE]; /* by the low bits of an index */
    h5q_vector numbers, indices;
    h5q_buffer values;
    unsigned slot_count;
    search_slot slots[];
};

bool h5q_is_worth_searching(uint64_t places, uint64_t line_length, uint64_t entries) {
    return entries >= FEWEST_ENTRIES && places <= h5q_min(line_length, FILTER_SIZE) / SPARSEST_FILTER;
}

entry_search *h5q_start_entry_search(const sparse_matrix *matrix, const h5q_block *block, unsigned dimension,
                                     uint64_t line_length, h5q_error *err) {
    const h5q_info *indices = h5q_describe(matrix->indices);
    unsigned slot_count = h5q_slot_count(indices->file);
    entry_search *search = h5q_alloc_zeroed(1, sizeof *search + slot_count * sizeof(search_slot), err);
    if (!search) return NULL;
    search->matrix = matrix;
    search->index_type = indices->type;
    search->line_length = line_length;
    search->slot_count = slot_count;
    const h5q_range *range = &block->ranges[dimension];
    const uint64_t *list = block->lists[dimension];
    for (uint64_t i = 0; i < range->count; i++) {
        search->highest = list ? list[i] : range->start + i * range->stride;
        if (i == 0) search->lowest = search->highest;
        search->may_be_wanted[search->highest % FILTER_SIZE] = 1;
    }
    return search;
}

void h5q_end_entry_search(entry_search *search) {
    if (!search) return;
    for (unsigned i = 0; i < search->slot_count; i++) h5q_vector_free(&search->slots[i].candidates);
    h5q_vector_free(&search->numbers);
    h5q_vector_free(&search->indices);
    h5q_buffer_free(&search->values);
    free(search);
}

/* Nearly all matrices have indices of this type. The loop has no branch, so that compilers vectorise it, and
 * a negative index is a vast one in it. */
static bool may_have_candidate(const entry_search *search, const uint8_t *int32_indices) {
    uint32_t lowest = (uint32_t)search->lowest, span = (uint32_t)(search->highest - search->lowest);
    uint32_t length = (uint32_t)search->line_length, any = 0;
    for (size_t i = 0; i < INDICES_AT_ONCE; i++) {
        uint32_t index;
        memcpy(&index, int32_indices + i * sizeof index, sizeof index);
        any |= (uint32_t)(index - lowest <= span) | (uint32_t)(index >= length);
    }
    return any;
}

static bool find_candidates(void *context, const h5q_slab *slab) {
    entry_search *search = context;
    search_slot *slot = &search->slots[slab->slot];
    const h5q_type *type = search->index_type;
    bool is_int32 = type->is_native && type->native == H5Q_INT32 && search->line_length <= INT32_MAX;
    slot->candidates.count = 0;
    for (size_t done = 0; done < slab->count; done += INDICES_AT_ONCE) {
        size_t count = h5q_min(slab->count - done, INDICES_AT_ONCE);
        const uint8_t *stored = (const uint8_t *)slab->values[0] + done * type->size;
        if (is_int32 && count == INDICES_AT_ONCE && !may_have_candidate(search, stored)) continue;
        uint64_t indices[INDICES_AT_ONCE];
        if (h5q_convert(type, stored, type->size, count, H5Q_UINT64, indices, NULL) != H5Q_OK)
            return malformed(&slot->failure, "the sparse matrix has a negative index");
        for (size_t i = 0; i < count; i++) {
            if (!search->may_be_wanted[indices[i] % FILTER_SIZE] && indices[i] < search->line_length)
                continue;
            candidate found = {search->first_entry + slab->first + done + i, indices[i]};
            if (!h5q_vector_add(&slot->candidates, &found, sizeof found, &slot->failure)) return false;
        }
    }
    return true;
}

static bool collect_candidates(void *context, const h5q_slab *slab) {
    entry_search *search = context;
    search_slot *slot = &search->slots[slab->slot];
    const candidate *candidates = slot->candidates.items;
    for (size_t i = 0; i < slot->candidates.count && h5q_ok(&slot->failure); i++) {
        h5q_vector_add(&search->numbers, &candidates[i].number, sizeof(uint64_t), &slot->failure);
        h5q_vector_add(&search->indices, &candidates[i].index, sizeof(uint64_t), &slot->failure);
    }
    return h5q_ok(&slot->failure);
}

bool h5q_search_entries(entry_search *search, uint64_t first, uint64_t count, found_entries *found,
                        h5q_error *err) {
    search->first_entry = first;
    search->numbers.count = search->indices.count = 0;
    h5q_consumer consumer = {
        .size = sizeof consumer, .context = search, .process = find_candidates, .finish = collect_candidates};
    h5q_scan(&search->matrix->indices, 1, &(h5q_range){first, 1, count, 1}, &consumer, err);
    for (unsigned i = 0; i < search->slot_count && err->code == H5Q_STOPPED; i++)
        if (!h5q_ok(&search->slots[i].failure)) *err = search->slots[i].failure;
    if (!h5q_ok(err)) return false;

    *found = (found_entries){search->numbers.count, search->numbers.items, search->indices.items, NULL};
    if (!found->count) return true;
    h5q_axis entries = {.indices = found->numbers, .index_count = found->count};
    h5q_selection selection = {.size = sizeof selection, .axes = &entries};
    h5q_destination to = {.size = sizeof to,
                          .buffer_size = found->count * h5q_describe(search->matrix->data)->type->size};
    to.buffer = found->values = h5q_buffer_reserve(&search->values, to.buffer_size, err);
    return to.buffer && h5q_read_into(search->matrix->data, &selection, &to, err) == H5Q_OK;
}
