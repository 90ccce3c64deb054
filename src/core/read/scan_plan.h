/* How a scan divides its selection, and its threads.
 *
 * A slab is small enough to stay in a core's cache. Where the chunks allow a box that small, each thread
 * reads one and processes it as a slab. Otherwise boxes are "wide": the threads first read one or a few,
 * and then process them slab by slab. So it is with variable-length values too, whose slabs are limited by
 * the bytes that they point at. */
#ifndef H5Q_CORE_READ_SCAN_PLAN_H
#define H5Q_CORE_READ_SCAN_PLAN_H

#include "core/read/array.h"
#include "core/select/partition.h"
#include "core/select/tiling.h"

enum { H5Q_SLAB_ELEMENTS = 16 << 10, H5Q_SLAB_VARIABLE_BYTES = 64 << 10 };

typedef struct {
    const h5q_array *const *arrays;
    size_t array_count;
    const h5q_checked_selection *selection;
    bool any_order;

    /* h5q_plan_scan sets the rest. */
    bool is_wide, prefetches;
    uint64_t box_elements, slab_elements; /* at most */
    unsigned threads;
    unsigned boxes_at_once, threads_per_box;
    uint64_t boxes_per_batch;

    h5q_partition partition; /* in row order */
    uint64_t next_box;
    h5q_tiling *tiling; /* in any order */
} h5q_scan_plan;

/* The selection is not empty. Free the plan even on failure. */
bool h5q_plan_scan(h5q_scan_plan *plan, h5q_error *err);
void h5q_free_scan_plan(h5q_scan_plan *plan);

typedef struct {
    h5q_box box;
    bool is_stored; /* if not, every element is the fill value in every array */
} h5q_planned_box;

/* Some boxes in a row. Zero before first use, and free `boxes` after the last. */
typedef struct {
    uint64_t first, count;
    h5q_vector boxes; /* of h5q_planned_box, in any order; a partition's are computed */
} h5q_batch;

/* Take the next boxes, of which there are none at the end, and prefetch them. */
bool h5q_next_batch(h5q_scan_plan *plan, h5q_batch *batch, h5q_error *err);
void h5q_batch_box(const h5q_scan_plan *plan, const h5q_batch *batch, uint64_t index, h5q_planned_box *box);

#endif
