/* The part of one dataset that goes into a copy. It keeps all the dataset's dimensions. */
#ifndef H5Q_TOOLKIT_COPY_CUT_H
#define H5Q_TOOLKIT_COPY_CUT_H

#include "core/base/arena.h"

typedef struct {
    uint64_t start, stride, count;
    bool is_reversed;
    uint64_t period; /* if not 0, the coordinates go on from 0 when they reach it */
} h5q_cut_axis;

/* What is added to the stored longitudes of a range that crosses the edge of its grid. */
typedef struct {
    unsigned dimension;
    uint64_t before_jump; /* the positions that get the first amount; 0 if nothing is shifted */
    double amounts[2];
} h5q_cut_shift;

typedef struct {
    h5q_shape shape; /* of the copy */
    uint64_t *dims, *max_dims;
    h5q_cut_axis *axes;
    h5q_cut_shift shift;
} h5q_cut;

/* `cut` may be NULL. */
static inline uint64_t h5q_start_of_cut(const h5q_cut *cut, unsigned dimension) {
    return cut ? cut->axes[dimension].start : 0;
}

/* A cut that takes all of a shape. */
h5q_cut *h5q_new_cut(const h5q_shape *shape, h5q_arena *arena, h5q_error *err);
/* Cut a dimension that is still whole. The axis may reach past its end, as a netCDF dimension may. */
bool h5q_cut_dimension(h5q_cut *cut, unsigned dimension, h5q_cut_axis axis, h5q_error *err);

/* Select the box of the copy that has `dims` positions from `first`. Lists of indices go into the arena. */
bool h5q_select_in_cut(const h5q_cut *cut, const uint64_t *first, const uint64_t *dims, h5q_axis *axes,
                       h5q_arena *arena, h5q_error *err);

/* The box at the origin of the copy that consists of whole chunks of the original. False if it is empty. */
bool h5q_whole_chunks_in_cut(const h5q_cut *cut, const h5q_info *dataset, uint64_t *dims);

/* Shift the raw elements of a box of the copy. */
bool h5q_shift_longitudes(const h5q_cut *cut, const h5q_type *type, const uint64_t *first,
                          const uint64_t *dims, uint8_t *elements, h5q_error *cause);

/* Whether the attribute would hide values of the copy from its readers. */
bool h5q_cut_voids_attribute(const h5q_cut *cut, const char *name);

#endif
