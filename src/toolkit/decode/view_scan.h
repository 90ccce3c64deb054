/* Choosing the fastest way for h5q_scan to stream the values of views. */
#ifndef H5Q_TOOLKIT_DECODE_VIEW_SCAN_H
#define H5Q_TOOLKIT_DECODE_VIEW_SCAN_H

#include "toolkit/decode/view.h"

/* What the callbacks of a consumer that takes any order are really given. */
typedef struct {
    h5q_slab slab;
    uint64_t repeats; /* how many elements each one stands for */

    /* For h5q_view_ordinal. */
    const uint64_t *ordinals, *strides;
    unsigned box_rank;
} view_slab;

static inline const view_slab *as_view_slab(const h5q_slab *slab) {
    return (const view_slab *)slab;
}

/* The number of selected elements before the slab's index-th. Of repeated elements, that is the first. */
uint64_t h5q_view_ordinal(const h5q_slab *slab, size_t index);

/* How many of the slab's elements, from the index-th on, have ordinals that grow by one `stride`. */
size_t h5q_view_run(const h5q_slab *slab, size_t index, uint64_t *stride);

/* Stream the same selection of `count` array views of one shape, or that all have one element. `axes` has a
 * range, with blocks of 1, for each dimension; where it has a list, the range gives its count.
 *
 * In any order, one view comes as the file has it: by columns, or as the entries of a sparse matrix and then
 * one zero that is repeated all over the selection. So use h5q_view_ordinal and `repeats` rather than the
 * slab's box, and `unwritten` may be NULL. */
bool h5q_scan_views(const data_view *const *views, size_t count, const h5q_axis *axes,
                    const h5q_consumer *consumer, h5q_error *err);

/* Stream a view that `is_transposed` in column-major order, which is faster. */
bool h5q_scan_view_by_columns(const data_view *view, const h5q_axis *axes, const h5q_consumer *consumer,
                              h5q_error *err);

#endif
