/* Going through the elements of a scan's slab. */
#ifndef H5Q_TOOLKIT_JOB_SLAB_H
#define H5Q_TOOLKIT_JOB_SLAB_H

#include "core/type/losses.h"

/* Move `*start` to the next element that a slab's `lost` flags spare, and return how many such follow in a
 * row, up to `most`: 0 at the end. */
size_t h5q_next_intact(const h5q_slab *slab, size_t array_count, size_t *start, size_t most);

/* How many elements each one of the slab stands for. `rank` is the array's. */
uint64_t h5q_slab_repeats(const h5q_slab *slab, unsigned rank);

/* The ordinal of the slab's index-th element in a selection with these dimensions. It grows with the index.
 */
uint64_t h5q_slab_ordinal(const h5q_slab *slab, const uint64_t *dims, unsigned rank, uint64_t index);

/* The array's coordinates of the ordinal-th element that `axes` select, each a range with blocks of 1 or a
 * list whose range has its count. */
void h5q_selected_coordinates(uint64_t ordinal, const h5q_axis *axes, unsigned rank, uint64_t *coordinates);
/* The same for both ends of a range of lost elements. */
h5q_loss h5q_locate_loss(const h5q_lost_range *range, const h5q_axis *axes, unsigned rank);

#endif
