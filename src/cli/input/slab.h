/* Where the elements of a slab lie, in a scan in any order. */
#ifndef H5Q_CLI_INPUT_SLAB_H
#define H5Q_CLI_INPUT_SLAB_H

#include "cli/args/slice.h"

/* How many elements each one of the slab stands for. `rank` is the array's. */
uint64_t slab_repeats(const h5q_slab *slab, unsigned rank);

/* The ordinal among all of `scanned` of the index-th element of the slab's box. It grows with the index. */
uint64_t slab_ordinal(const h5q_slab *slab, const slice *scanned, unsigned rank, uint64_t index);

#endif
