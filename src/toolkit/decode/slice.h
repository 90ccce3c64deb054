/* NumPy's notation for a part of an array, such as "3:20:2,-5:" or "0,...". */
#ifndef H5Q_TOOLKIT_DECODE_SLICE_H
#define H5Q_TOOLKIT_DECODE_SLICE_H

#include "toolkit/decode/turn.h"

typedef struct {
    h5q_range ranges[H5Q_MAX_RANK]; /* for each dimension of the array; every block is 1 */
    uint32_t reversed;              /* a bit for each of those that is taken from its end to its start */
    grid_turn turn; /* if it has a period, the range of its dimension is one of the turned grid */
    /* Where --at takes a list: its indices, of which the range then gives only the count. Otherwise NULL. */
    const uint64_t *lists[H5Q_MAX_RANK];
    const view_coordinate *picked_by[H5Q_MAX_RANK]; /* NULL, or what names each element of a list */
    uint64_t elements;
    /* The result, which lacks the dimensions that a single index picks from. */
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    unsigned axes[H5Q_MAX_RANK]; /* the array's dimension behind each of its own */
} slice;

static inline bool is_reversed(const slice *s, unsigned dimension) {
    return s->reversed >> dimension & 1;
}

/* The index of the element that is `position` places along a dimension, before any reversal. */
static inline uint64_t h5q_sliced_index(const slice *s, unsigned dimension, uint64_t position) {
    const h5q_range *range = &s->ranges[dimension];
    return s->lists[dimension] ? s->lists[dimension][position] : range->start + position * range->stride;
}

/* The slice as a selection's axes, for an array of `rank` dimensions. */
void h5q_slice_axes(const slice *s, unsigned rank, h5q_axis *axes);

/* Check the notation alone. On failure, `error` says what was expected. */
bool h5q_check_slice(const char *notation, h5q_error *error);

/* Apply `notation`, or select everything if it is NULL. On failure, `error` says what was expected. */
bool h5q_resolve_slice(const char *notation, const h5q_shape *shape, slice *result, h5q_error *error);

#endif
