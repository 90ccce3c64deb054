/* NumPy's notation for a part of an array, such as "3:20:2,-5:" or "0,...". */
#ifndef H5Q_CLI_ARGS_SLICE_H
#define H5Q_CLI_ARGS_SLICE_H

#include "cli/args/options.h"
#include "h5quill.h"

typedef struct {
    h5q_range ranges[H5Q_MAX_RANK]; /* for each dimension of the array; every block is 1 */
    uint32_t reversed;              /* a bit for each of those that is taken from its end to its start */
    uint64_t elements;
    /* The result, which lacks the dimensions that a single index picks from. */
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    unsigned axes[H5Q_MAX_RANK]; /* the array's dimension behind each of its own */
} slice;

static inline bool is_reversed(const slice *s, unsigned dimension) {
    return s->reversed >> dimension & 1;
}

/* An option's `apply` function, which checks the notation and stores it as the string at `field`. */
bool set_slice(void *settings, const option *o, const char *value);

/* Apply `notation`, or select everything if it is NULL. On failure, `error` says what was expected. */
bool resolve_slice(const char *notation, const h5q_shape *shape, slice *result, h5q_error *error);

/* The slice as a selection's axes, for an array of `rank` dimensions. */
void slice_axes(const slice *s, unsigned rank, h5q_axis *axes);

/* The array's coordinates, `rank` in all, of the slice's ordinal-th element. */
void slice_coordinates(const slice *s, unsigned rank, uint64_t ordinal, uint64_t *coordinates);

#endif
