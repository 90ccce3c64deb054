#include "write/box.h"

#include "base/checked.h"

#include <string.h>

static uint64_t shared_length(h5q_bounds a, h5q_bounds b, unsigned d) {
    uint64_t end = h5q_min(h5q_add(a.start[d], a.dims[d]), h5q_add(b.start[d], b.dims[d]));
    return end - h5q_min(h5q_max(a.start[d], b.start[d]), end);
}

uint64_t h5q_overlap_of(h5q_bounds a, h5q_bounds b) {
    uint64_t count = 1;
    for (unsigned d = 0; d < a.rank; d++) count *= shared_length(a, b, d);
    return count;
}

/* The elements of `box` before the one at `position` from `corner`. */
static uint64_t ordinal_in(h5q_bounds box, const uint64_t *corner, const uint64_t *position) {
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < box.rank; d++)
        ordinal = ordinal * box.dims[d] + corner[d] + position[d] - box.start[d];
    return ordinal;
}

bool h5q_copy_overlap(const h5q_given_box *from, const h5q_target_box *to, h5q_error *err) {
    h5q_bounds a = from->bounds, b = to->bounds;
    uint64_t corner[H5Q_MAX_RANK], lengths[H5Q_MAX_RANK], position[H5Q_MAX_RANK];
    for (unsigned d = 0; d < a.rank; d++) {
        corner[d] = h5q_max(a.start[d], b.start[d]);
        lengths[d] = shared_length(a, b, d);
        position[d] = 0;
    }
    /* A run takes in the last dimensions for as long as both boxes hold them whole. */
    unsigned outer = a.rank;
    size_t run = from->element_size;
    while (outer > 0) {
        run *= lengths[--outer];
        if (lengths[outer] != a.dims[outer] || lengths[outer] != b.dims[outer]) break;
    }
    do {
        const uint8_t *source = from->elements + ordinal_in(a, corner, position) * from->element_size;
        uint64_t at = ordinal_in(b, corner, position) * from->element_size;
        if (to->elements)
            memcpy(to->elements + at, source, run);
        else if (!h5q_spool_write(to->spool, to->offset + at, source, run, err))
            return false;
    } while (h5q_next_position(position, lengths, outer));
    return true;
}
