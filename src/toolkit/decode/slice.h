/* NumPy's notation for a part of an array, such as "3:20:2,-5:" or "0,...". */
#ifndef H5Q_TOOLKIT_DECODE_SLICE_H
#define H5Q_TOOLKIT_DECODE_SLICE_H

#include "toolkit/decode/turn.h"

typedef struct {
    h5q_range ranges[H5Q_MAX_RANK]; /* for each dimension of the array; every block is 1 */
    uint32_t reversed;              /* a bit for each of those that is taken from its end to its start */
    grid_turn turn; /* if it has a period, the range of its dimension is one of the turned grid */
    uint64_t elements;
    /* The result, which lacks the dimensions that a single index picks from. */
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    unsigned axes[H5Q_MAX_RANK]; /* the array's dimension behind each of its own */
} slice;

static inline bool is_reversed(const slice *s, unsigned dimension) {
    return s->reversed >> dimension & 1;
}

/* Check the notation alone. On failure, `error` says what was expected. */
bool h5q_check_slice(const char *notation, h5q_error *error);

/* Apply `notation`, or select everything if it is NULL. On failure, `error` says what was expected. */
bool h5q_resolve_slice(const char *notation, const h5q_shape *shape, slice *result, h5q_error *error);

#endif
