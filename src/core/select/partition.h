/* Dividing a selection into boxes, in row-major order, that follow the chunks so that each is decoded once.
 * Here `chunk_dims` is NULL if there are no chunks to follow. */
#ifndef H5Q_CORE_SELECT_PARTITION_H
#define H5Q_CORE_SELECT_PARTITION_H

#include "core/select/selection.h"

/* A box is one position of the dimensions before `dimension`, `step` positions of it, and all of those
 * after. The first box of each line is `phase` positions short. */
typedef struct {
    const h5q_checked_selection *selection;
    unsigned dimension;
    uint64_t step, phase;
    uint64_t inner;    /* elements in one position */
    uint64_t per_line; /* boxes along the dimension */
    uint64_t count;
} h5q_partition;

/* The elements in a band: the thinnest box of the selection that splits no chunk. */
uint64_t h5q_band_elements(const h5q_checked_selection *selection, const uint64_t *chunk_dims);

/* Divide a selection that is not empty into boxes of at most `most` elements. They are whole bands if
 * `most` has room for one. */
void h5q_plan_partition(const h5q_checked_selection *selection, const uint64_t *chunk_dims, uint64_t most,
                        h5q_partition *partition);
void h5q_partition_box(const h5q_partition *partition, uint64_t index, h5q_box *box);

#endif
