#include "toolkit/job/slab.h"

#include "core/base/checked.h"
#include "core/select/ordinal.h"

static bool is_lost(const h5q_slab *slab, size_t array_count, size_t index) {
    for (size_t a = 0; a < array_count; a++)
        if (slab->lost[a] && slab->lost[a][index]) return true;
    return false;
}

size_t h5q_next_intact(const h5q_slab *slab, size_t array_count, size_t *start, size_t most) {
    bool any_lost = false;
    for (size_t a = 0; a < array_count; a++) any_lost |= slab->lost[a] != NULL;
    if (!any_lost) return h5q_min(slab->count - *start, most);
    while (*start < slab->count && is_lost(slab, array_count, *start)) ++*start;
    size_t end = *start;
    while (end < slab->count && end - *start < most && !is_lost(slab, array_count, end)) end++;
    return end - *start;
}

uint64_t h5q_slab_repeats(const h5q_slab *slab, unsigned rank) {
    uint64_t repeats = 1;
    for (unsigned d = 0; slab->is_uniform && d < rank; d++) repeats *= slab->box_dims[d];
    return repeats;
}

uint64_t h5q_slab_ordinal(const h5q_slab *slab, const uint64_t *dims, unsigned rank, uint64_t index) {
    if (!slab->box_dims) return slab->first + index;
    uint64_t within[H5Q_MAX_RANK];
    h5q_coordinates_in(slab->box_dims, rank, index, within);
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < rank; d++) ordinal = ordinal * dims[d] + slab->box_start[d] + within[d];
    return ordinal;
}

void h5q_selected_coordinates(uint64_t ordinal, const h5q_axis *axes, unsigned rank, uint64_t *coordinates) {
    for (unsigned d = rank; d--; ordinal /= axes[d].range.count) {
        const h5q_range *r = &axes[d].range;
        uint64_t position = axes[d].reversed ? r->count - 1 - ordinal % r->count : ordinal % r->count;
        coordinates[d] = axes[d].indices ? axes[d].indices[position] : r->start + position * r->stride;
    }
}

h5q_loss h5q_locate_loss(const h5q_lost_range *range, const h5q_axis *axes, unsigned rank) {
    h5q_loss loss = {.count = range->count, .cause = range->cause};
    h5q_selected_coordinates(range->first, axes, rank, loss.first);
    h5q_selected_coordinates(range->last, axes, rank, loss.last);
    return loss;
}
