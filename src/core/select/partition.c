#include "core/select/partition.h"

#include <assert.h>

/* How far apart two positions may be that share a chunk. */
static uint64_t thickness(const h5q_selected_dim *dim, uint64_t chunk) {
    const h5q_hyperslab_dim *hyperslab = &dim->hyperslab;
    if (dim->is_unsorted) return hyperslab->length;
    return h5q_positions_below(hyperslab, h5q_add(hyperslab->start, chunk));
}

uint64_t h5q_band_elements(const h5q_checked_selection *selection, const uint64_t *chunk_dims) {
    if (!chunk_dims) return 1;
    if (selection->points) return selection->elements;
    uint64_t elements = 1;
    for (unsigned d = 0; d < selection->rank; d++)
        elements *= elements > 1 ? selection->shape[d] : thickness(&selection->dims[d], chunk_dims[d]);
    return elements;
}

void h5q_plan_partition(const h5q_checked_selection *selection, const uint64_t *chunk_dims, uint64_t most,
                        h5q_partition *partition) {
    assert(selection->elements && most);
    *partition = (h5q_partition){.selection = selection, .step = 1, .inner = 1, .per_line = 1, .count = 1};
    if (selection->rank == 0) return;
    unsigned d = selection->rank - 1;
    for (; d > 0 && partition->inner * selection->shape[d] <= most; d--)
        partition->inner *= selection->shape[d];
    uint64_t length = selection->shape[d];
    partition->dimension = d;
    partition->step = h5q_min(length, most / partition->inner);

    const h5q_selected_dim *dim = &selection->dims[d];
    bool can_align = chunk_dims && !selection->points && !dim->list && h5q_dim_is_dense(&dim->hyperslab);
    if (can_align && partition->step < length && partition->step >= chunk_dims[d]) {
        uint64_t chunk = chunk_dims[d], start = dim->hyperslab.start;
        partition->step -= partition->step % chunk;
        partition->phase = dim->is_reversed ? chunk - 1 - (start + length - 1) % chunk : start % chunk;
    }
    partition->per_line = h5q_divide_up(h5q_add(length, partition->phase), partition->step);
    partition->count = selection->elements / partition->inner / length * partition->per_line;
}

void h5q_partition_box(const h5q_partition *partition, uint64_t index, h5q_box *box) {
    assert(index < partition->count);
    const h5q_checked_selection *selection = partition->selection;
    uint64_t length = selection->rank ? selection->shape[partition->dimension] : 1;
    uint64_t along = index % partition->per_line * partition->step;
    uint64_t first = along ? along - partition->phase : 0;
    uint64_t end = h5q_min(length, h5q_add(along, partition->step - partition->phase));
    h5q_box_at(selection->shape, selection->rank,
               (index / partition->per_line * length + first) * partition->inner,
               (end - first) * partition->inner, box);
}
