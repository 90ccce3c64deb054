#include "select/partition.h"

#include "read/chunked.h"

/* Each block of a track with gaps is a run in memory while its box is read. */
enum { MOST_BLOCKS = 1 << 16 };

/* The most positions of dimension `d` that one chunk holds. */
static uint64_t thickness(const h5q_array *array, const h5q_checked_selection *selection, unsigned d) {
    if (!h5q_reads_whole_chunks(array)) return 1;
    const h5q_hyperslab_dim *t = &selection->tracks[d];
    return h5q_positions_below(t, h5q_add(t->start, array->layout.chunk_dims[d]));
}

uint64_t h5q_band_elements(const h5q_array *array, const h5q_checked_selection *selection) {
    uint64_t elements = 1;
    for (unsigned d = 0; d < selection->rank; d++)
        elements *= elements > 1 ? selection->tracks[d].length : thickness(array, selection, d);
    if (!h5q_reads_whole_chunks(array)) return elements;
    /* A band of more chunks than the file has bytes is nearly empty, and would only delay the first values.
     */
    uint64_t chunk_elements = h5q_product(array->layout.chunk_dims, selection->rank);
    return h5q_min(elements, h5q_mul(chunk_elements, array->space->info.size));
}

static void align_step(const h5q_array *array, h5q_partition *cuts) {
    const h5q_hyperslab_dim *t = &cuts->selection->tracks[cuts->dimension];
    if (!h5q_dim_is_dense(t)) cuts->step = h5q_min(cuts->step, h5q_mul(t->block, MOST_BLOCKS));
    if (!h5q_dim_is_dense(t) || !h5q_reads_whole_chunks(array) || cuts->step == t->length) return;
    uint64_t chunk = array->layout.chunk_dims[cuts->dimension];
    if (cuts->step < chunk) return;
    cuts->step -= cuts->step % chunk;
    cuts->phase = t->start % chunk;
}

void h5q_plan_partition(const h5q_array *array, const h5q_checked_selection *selection, uint64_t most,
                        h5q_partition *cuts) {
    *cuts = (h5q_partition){.selection = selection, .step = 1, .inner = 1, .per_line = 1, .count = 1};
    if (selection->rank == 0) return;
    unsigned d = selection->rank - 1;
    for (; d > 0 && cuts->inner * selection->tracks[d].length <= most; d--)
        cuts->inner *= selection->tracks[d].length;
    uint64_t length = selection->tracks[d].length;
    cuts->dimension = d;
    cuts->step = h5q_max(h5q_min(length, most / cuts->inner), 1);
    align_step(array, cuts);
    cuts->per_line = h5q_divide_up(length + cuts->phase, cuts->step);
    cuts->count = selection->elements / cuts->inner / length * cuts->per_line;
}

void h5q_partition_box(const h5q_partition *cuts, uint64_t index, h5q_box *box) {
    uint64_t length = cuts->selection->rank ? cuts->selection->tracks[cuts->dimension].length : 1;
    uint64_t along = index % cuts->per_line * cuts->step;
    uint64_t first = along ? along - cuts->phase : 0,
             end = h5q_min(length, h5q_add(along, cuts->step - cuts->phase));
    h5q_box_at(cuts->selection, (index / cuts->per_line * length + first) * cuts->inner,
               (end - first) * cuts->inner, box);
}
