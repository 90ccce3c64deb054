/* Selections, and boxes within them. Along one dimension, a "coordinate" counts the array's elements and a
 * "position" counts the selected ones. */
#ifndef H5Q_CORE_SELECT_SELECTION_H
#define H5Q_CORE_SELECT_SELECTION_H

#include "core/base/checked.h"
#include "core/base/error.h"
#include "core/select/ordinal.h"

/* `length` coordinates, in blocks that start `stride` apart. With no gaps it is a single block. */
typedef struct {
    uint64_t start, stride, block, length;
} h5q_hyperslab_dim;

static inline h5q_hyperslab_dim h5q_dense_dim(uint64_t start, uint64_t length) {
    return (h5q_hyperslab_dim){start, h5q_max(length, 1), h5q_max(length, 1), length};
}

h5q_hyperslab_dim h5q_dim_of(h5q_range range);

static inline bool h5q_dim_is_dense(const h5q_hyperslab_dim *dim) {
    return dim->length <= dim->block;
}

static inline uint64_t h5q_coordinate_at(const h5q_hyperslab_dim *dim, uint64_t position) {
    if (position < dim->block) return h5q_add(dim->start, position);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no dimension has a block of 0 */
    return h5q_add(h5q_add(dim->start, h5q_mul(position / dim->block, dim->stride)), position % dim->block);
}

/* One past the last coordinate; 0 if there is none. */
uint64_t h5q_dim_end(const h5q_hyperslab_dim *dim);
uint64_t h5q_positions_below(const h5q_hyperslab_dim *dim, uint64_t coordinate);

/* One dimension of a selection: the list, or if that is NULL the hyperslab. */
typedef struct {
    h5q_hyperslab_dim hyperslab;
    const uint64_t *list;
    bool is_reversed; /* of a hyperslab */
    bool is_unsorted; /* of a list */
} h5q_selected_dim;

/* A selection that lies inside its array. A list of points has one dimension, whatever the array's rank. */
typedef struct {
    unsigned rank, array_rank;
    uint64_t elements;
    bool is_everything;     /* every element once, in the array's own order */
    const uint64_t *points; /* or NULL */
    uint64_t shape[H5Q_MAX_RANK];
    h5q_selected_dim dims[H5Q_MAX_RANK];
} h5q_checked_selection;

/* Check a caller's selection against a shape. The result borrows its lists and points. */
bool h5q_select(const h5q_shape *shape, const h5q_selection *given, h5q_checked_selection *selection,
                h5q_error *err);
/* A hyperslab that is known to fit its array. */
void h5q_select_hyperslab(const h5q_hyperslab_dim *dims, unsigned rank, h5q_checked_selection *selection);

/* The array's coordinates of the selection's element number `ordinal`. */
void h5q_coordinates_of(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t *coordinates);

/* For each dimension, `length` positions from `first`. */
typedef struct {
    unsigned rank;
    uint64_t ordinal; /* of its first element */
    uint64_t elements;
    uint64_t first[H5Q_MAX_RANK], length[H5Q_MAX_RANK];
} h5q_box;

/* The largest box of consecutive elements that starts at `ordinal` and has at most `most`, which is not 0. */
void h5q_box_at(const uint64_t *shape, unsigned rank, uint64_t ordinal, uint64_t most, h5q_box *box);
/* The same within `outer`, whose own elements `ordinal` counts. The result is a box of the selection. */
void h5q_box_within(const h5q_checked_selection *selection, const h5q_box *outer, uint64_t ordinal,
                    uint64_t most, h5q_box *box);

#endif
