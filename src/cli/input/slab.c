#include "cli/input/slab.h"

#include "core/select/ordinal.h"

uint64_t slab_repeats(const h5q_slab *slab, unsigned rank) {
    uint64_t repeats = 1;
    for (unsigned d = 0; slab->is_uniform && d < rank; d++) repeats *= slab->box_dims[d];
    return repeats;
}

uint64_t slab_ordinal(const h5q_slab *slab, const slice *scanned, unsigned rank, uint64_t index) {
    uint64_t within[H5Q_MAX_RANK];
    h5q_coordinates_in(slab->box_dims, rank, index, within);
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < rank; d++)
        ordinal = ordinal * scanned->ranges[d].count + slab->box_start[d] + within[d];
    return ordinal;
}
