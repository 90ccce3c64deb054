/* Regular selections, and boxes within them. */
#ifndef H5Q_SELECT_SELECTION_H
#define H5Q_SELECT_SELECTION_H

#include "base/checked.h"
#include "base/error.h"

/* The coordinates selected along one dimension: `length` of them, in blocks that start `stride` apart.
 * A "position" counts selected coordinates. A track with no gaps is a single block. */
typedef struct {
    uint64_t start, stride, block, length;
} h5q_hyperslab_dim;

static inline h5q_hyperslab_dim h5q_dense_dim(uint64_t start, uint64_t length) {
    return (h5q_hyperslab_dim){start, h5q_max(length, 1), h5q_max(length, 1), length};
}

h5q_hyperslab_dim h5q_dim_of(h5q_range range);

static inline bool h5q_dim_is_dense(const h5q_hyperslab_dim *t) {
    return t->length <= t->block;
}

static inline uint64_t h5q_coordinate_at(const h5q_hyperslab_dim *t, uint64_t position) {
    if (position < t->block) return h5q_add(t->start, position);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no track has a block of 0 */
    return h5q_add(h5q_add(t->start, h5q_mul(position / t->block, t->stride)), position % t->block);
}

/* One past the last coordinate; 0 for an empty track. */
uint64_t h5q_dim_end(const h5q_hyperslab_dim *t);
uint64_t h5q_positions_below(const h5q_hyperslab_dim *t, uint64_t coordinate);

typedef struct {
    unsigned rank;
    uint64_t elements;
    h5q_hyperslab_dim tracks[H5Q_MAX_RANK];
} h5q_checked_selection;

/* Check a caller's ranges, or NULL for all, against a shape. */
bool h5q_select(const h5q_shape *shape, const h5q_range *ranges, h5q_checked_selection *selection,
                h5q_error *err);
/* The coordinates of the selection's element number `ordinal`. */
void h5q_coordinates_of(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t *coordinates);

/* Positions of a selection whose elements are consecutive in row-major order. */
typedef struct {
    uint64_t ordinal, elements;
    uint64_t first[H5Q_MAX_RANK], length[H5Q_MAX_RANK];
} h5q_box;

/* The largest box that starts at element `ordinal` and has at most `most` elements, which is not 0. */
void h5q_box_at(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t most, h5q_box *box);

#endif
