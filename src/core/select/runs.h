/* Where selected elements come from and where they go, as runs. A regular pattern of runs stays one record.
 * Distances at the destination wrap around, so that a step backwards is a very large number. */
#ifndef H5Q_CORE_SELECT_RUNS_H
#define H5Q_CORE_SELECT_RUNS_H

#include "core/base/arena.h"
#include "core/select/selection.h"

/* `length` neighbours at `from` go to neighbours at `to`. */
typedef struct {
    uint64_t from, to, length;
} h5q_run;

/* `count` runs of one length, evenly spaced. They rise at the origin and do not overlap there. The strides
 * mean nothing if there is one run. */
typedef struct {
    uint64_t from, to, length, count, from_stride, to_stride;
} h5q_series;

static inline h5q_series h5q_single_run(uint64_t from, uint64_t to, uint64_t length) {
    return (h5q_series){from, to, length, 1, length, length};
}

static inline h5q_run h5q_run_of(const h5q_series *series, uint64_t i) {
    return (h5q_run){series->from + i * series->from_stride, series->to + i * series->to_stride,
                     series->length};
}

static inline uint64_t h5q_series_end(const h5q_series *series) {
    return h5q_add(series->from + (series->count - 1) * series->from_stride, series->length);
}

/* The part whose `from` lies in [low, high): whole runs, with a shortened one at either end. Returns how
 * many series that makes. */
enum { H5Q_CLIPPED_PARTS = 3 };
unsigned h5q_clip_series(const h5q_series *series, uint64_t low, uint64_t high,
                         h5q_series parts[H5Q_CLIPPED_PARTS]);

/* One dimension: from coordinates to positions. No series starts before the last coordinate of the one
 * before it, but it may repeat that coordinate. */
typedef struct {
    const h5q_series *series;
    size_t count;
    uint64_t positions;
    uint64_t pitch; /* elements of the destination between two positions */
} h5q_axis_map;

/* Zero before first use. While `items` is NULL it only counts, which tells how many to allocate. */
typedef struct {
    h5q_series *items, last;
    size_t count;
    uint64_t positions;
} h5q_series_list;

/* Append, or lengthen the last series if this one continues it. */
void h5q_append_series(h5q_series_list *list, h5q_series series);

/* The index of the first series that reaches `coordinate` or lies beyond it. */
size_t h5q_first_series_from(const h5q_axis_map *axis, uint64_t coordinate);

/* Set `coordinate` to the first from `low` on that is mapped. False if there is none. */
bool h5q_next_coordinate(const h5q_axis_map *axis, uint64_t low, uint64_t *coordinate);

/* From an array's elements to those of a destination. */
typedef struct {
    uint64_t base; /* the destination's element where all positions are 0 */
    h5q_axis_map axes[H5Q_MAX_RANK];
} h5q_element_map;

/* Map a box so that it lands in row-major order from element `to`. The selection must not be of points. */
bool h5q_map_box(const h5q_checked_selection *selection, const h5q_box *box, uint64_t to, h5q_arena *arena,
                 h5q_element_map *map, h5q_error *err);

/* A row-major block of an array's elements: a chunk, or all of it. A NULL origin is all zeros. */
typedef struct {
    unsigned rank;
    const uint64_t *origin, *extent;
} h5q_tile;

/* Visit the mapped elements of a tile until `visit` returns false. Here `from` counts the tile's elements,
 * and `to` the destination's. */
typedef bool h5q_series_fn(void *context, const h5q_series *series);
typedef bool h5q_run_fn(void *context, h5q_run run);
bool h5q_each_series(const h5q_element_map *map, h5q_tile tile, h5q_series_fn *visit, void *context);
bool h5q_each_run(const h5q_element_map *map, h5q_tile tile, h5q_run_fn *visit, void *context);

/* How many elements of a tile are mapped, counting repeats, and the ordinals of its first and last. */
typedef struct {
    uint64_t elements, first, last;
} h5q_wanted;

h5q_wanted h5q_wanted_in(const h5q_element_map *map, h5q_tile tile);

#endif
