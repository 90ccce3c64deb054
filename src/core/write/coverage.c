#include "core/write/coverage.h"

#include "core/base/checked.h"
#include "core/base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum { STRETCH_ELEMENTS = 1 << 20, WORD_BITS = 64 };

typedef struct h5q_covered_stretch {
    uint32_t count;   /* of its elements that have come */
    uint32_t leading; /* that many at its start have come, and have no bits set */
    uint64_t *bits;   /* for the elements that came out of order, or NULL */
} stretch;

bool h5q_refuse_repeat(h5q_error *err) {
    return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "an element was written twice");
}

static bool set_new_bits(uint64_t *bits, uint32_t first, uint32_t count) {
    for (uint32_t at = first, end = first + count, width; at < end; at += width) {
        width = (uint32_t)h5q_min(end - at, WORD_BITS - at % WORD_BITS);
        uint64_t mask = h5q_low_bits(width) << at % WORD_BITS;
        if (bits[at / WORD_BITS] & mask) return false;
        bits[at / WORD_BITS] |= mask;
    }
    return true;
}

static bool cover_stretch(stretch *s, uint64_t size, uint32_t first, uint32_t count, h5q_error *err) {
    if (first < s->leading) return h5q_refuse_repeat(err);
    if (first == s->leading && !s->bits) {
        s->leading += count;
    } else {
        if (!s->bits) s->bits = h5q_alloc_zeroed(h5q_divide_up(size, WORD_BITS), sizeof *s->bits, err);
        if (!s->bits) return false;
        if (!set_new_bits(s->bits, first, count)) return h5q_refuse_repeat(err);
    }
    s->count += count;
    assert(s->count <= size);
    if (s->count == size) {
        free(s->bits);
        *s = (stretch){.count = s->count, .leading = s->count};
    }
    return true;
}

bool h5q_cover(h5q_coverage *coverage, uint64_t first, uint64_t count, h5q_error *err) {
    assert(first + count <= coverage->size);
    if (!coverage->stretches)
        coverage->stretches =
            h5q_alloc_zeroed(h5q_divide_up(coverage->size, STRETCH_ELEMENTS), sizeof(stretch), err);
    if (!coverage->stretches) return false;
    for (uint64_t at = first, end = first + count, part; at < end; at += part) {
        uint64_t offset = at % STRETCH_ELEMENTS,
                 size = h5q_min(coverage->size - (at - offset), STRETCH_ELEMENTS);
        part = h5q_min(end - at, size - offset);
        if (!cover_stretch(&coverage->stretches[at / STRETCH_ELEMENTS], size, (uint32_t)offset,
                           (uint32_t)part, err))
            return false;
    }
    return true;
}

void h5q_free_coverage(h5q_coverage *coverage) {
    for (uint64_t i = 0; coverage->stretches && i < h5q_divide_up(coverage->size, STRETCH_ELEMENTS); i++)
        free(coverage->stretches[i].bits);
    free(coverage->stretches);
    coverage->stretches = NULL;
}
