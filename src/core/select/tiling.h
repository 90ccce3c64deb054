/* Dividing a selection into boxes that follow the chunks in every dimension, for a reader that needs no row
 * order. A grid of cells, each about a chunk, is laid over the selection. Neighbouring cells that hold
 * stored values are joined into boxes of bounded size, and those between them into a few large ones. */
#ifndef H5Q_CORE_SELECT_TILING_H
#define H5Q_CORE_SELECT_TILING_H

#include "core/base/memory.h"
#include "core/select/selection.h"

typedef struct {
    const h5q_checked_selection *selection;
    /* Cell k of a dimension starts at coordinate origin + k * period. A list is not divided. */
    uint64_t origin[H5Q_MAX_RANK], period[H5Q_MAX_RANK], grid[H5Q_MAX_RANK];
    uint64_t cells;
    uint64_t cell_elements; /* at most */
    h5q_vector stored;      /* stretches of the cells' ordinals */

    uint64_t next_cell;
    size_t next_stored;
    h5q_box joined;       /* the cells that are being handed out */
    uint64_t joined_done; /* of their elements */
} h5q_tiling;

/* Lay cells of `cell_dims` over a selection that is not empty. None is marked as stored. */
void h5q_start_tiling(h5q_tiling *tiling, const h5q_checked_selection *selection, const uint64_t *cell_dims);
void h5q_free_tiling(h5q_tiling *tiling);

/* Mark the cells that a chunk touches, or all of them. Then call h5q_finish_marking. */
bool h5q_mark_chunk_stored(h5q_tiling *tiling, const uint64_t *start, const uint64_t *chunk_dims,
                           h5q_error *err);
bool h5q_mark_all_stored(h5q_tiling *tiling, h5q_error *err);
void h5q_finish_marking(h5q_tiling *tiling);

/* False after the last box. One that is stored has at most `most` elements. */
bool h5q_next_tiled_box(h5q_tiling *tiling, uint64_t most, h5q_box *box, bool *is_stored);

#endif
