#include "core/write/box.h"

#include "core/base/checked.h"

#include <assert.h>
#include <string.h>

static uint64_t shared_length(h5q_tile a, h5q_tile b, unsigned d) {
    uint64_t end = h5q_min(h5q_add(a.origin[d], a.extent[d]), h5q_add(b.origin[d], b.extent[d]));
    return end - h5q_min(h5q_max(a.origin[d], b.origin[d]), end);
}

uint64_t h5q_overlap_of(h5q_tile a, h5q_tile b) {
    uint64_t count = 1;
    for (unsigned d = 0; d < a.rank; d++) count *= shared_length(a, b, d);
    return count;
}

/* The elements of `box` before the one at `position` from `corner`. */
static uint64_t ordinal_in(h5q_tile box, const uint64_t *corner, const uint64_t *position) {
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < box.rank; d++)
        ordinal = ordinal * box.extent[d] + corner[d] + position[d] - box.origin[d];
    return ordinal;
}

void h5q_find_overlap(h5q_tile a, h5q_tile b, uint64_t *start, uint64_t *dims) {
    for (unsigned d = 0; d < a.rank; d++) {
        start[d] = h5q_max(a.origin[d], b.origin[d]);
        dims[d] = shared_length(a, b, d);
    }
}

/* Runs of bytes, each a fixed distance after the one before. */
typedef struct {
    size_t size, element_size;
    uint64_t count, source_stride, target_stride;
} runs;

static bool copy_runs(const runs *r, const uint8_t *source, const h5q_target_box *to, uint64_t at,
                      h5q_error *err) {
    if (to->given) {
        uint64_t first = at / r->element_size, length = r->size / r->element_size;
        uint64_t step = r->target_stride / r->element_size;
        for (uint64_t i = 0; i < r->count; i++)
            if (!h5q_cover(to->given, first + i * step, length, err)) return false;
    }
    for (uint64_t i = 0; i < r->count; i++, at += r->target_stride) {
        const uint8_t *run = source + i * r->source_stride;
        if (to->elements)
            memcpy(to->elements + at, run, r->size);
        else if (!h5q_spool_write(to->spool, to->offset + at, run, r->size, err))
            return false;
    }
    return true;
}

bool h5q_copy_overlap(const h5q_given_box *from, const h5q_target_box *to, h5q_error *err) {
    h5q_tile a = from->bounds, b = to->bounds;
    assert(a.rank == b.rank);
    uint64_t corner[H5Q_MAX_RANK], lengths[H5Q_MAX_RANK], position[H5Q_MAX_RANK];
    h5q_find_overlap(a, b, corner, lengths);
    memset(position, 0, a.rank * sizeof *position);

    /* A run takes in the last dimensions for as long as both boxes hold them whole. */
    size_t element_size = from->element_size;
    runs r = {.size = element_size,
              .element_size = element_size,
              .count = 1,
              .source_stride = element_size,
              .target_stride = element_size};
    unsigned outer = a.rank;
    while (outer > 0) {
        outer--;
        r.size *= lengths[outer];
        r.source_stride *= a.extent[outer];
        r.target_stride *= b.extent[outer];
        if (lengths[outer] != a.extent[outer] || lengths[outer] != b.extent[outer]) break;
    }
    if (outer > 0) r.count = lengths[--outer];
    do {
        const uint8_t *source = from->elements + ordinal_in(a, corner, position) * element_size;
        if (!copy_runs(&r, source, to, ordinal_in(b, corner, position) * element_size, err)) return false;
    } while (h5q_next_position(position, lengths, outer));
    return true;
}
