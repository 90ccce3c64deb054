/* Boxes of a whole dataset, and lists of them. The `ordinal` of these boxes is not kept. A scalar counts as
 * one row of one value. */
#ifndef H5Q_CORE_SELECT_BOX_LIST_H
#define H5Q_CORE_SELECT_BOX_LIST_H

#include "core/base/memory.h"
#include "core/select/selection.h"

h5q_box h5q_whole_box(const h5q_shape *shape);

/* Elements that follow each other in the row-major order of a box. */
typedef struct {
    uint64_t first, count;
} h5q_stretch;

/* Take from the front of `rest` the most elements, up to `most`, that form a box. False if none is left. */
bool h5q_take_box(const h5q_box *within, h5q_stretch *rest, uint64_t most, h5q_box *taken);

/* Boxes of one rank that do not overlap. Zero it first. */
typedef struct {
    unsigned rank;
    uint64_t elements;
    h5q_vector bounds; /* an item has, for each dimension, the first coordinate and the one after the last */
} h5q_box_list;

static inline size_t h5q_count_boxes(const h5q_box_list *list) {
    return list->bounds.count;
}

h5q_box h5q_listed_box(const h5q_box_list *list, size_t index);

/* A box joins the one before it if they form a box together, so row-major order keeps the list short. */
void h5q_add_to_boxes(h5q_box_list *list, const h5q_box *b, h5q_error *err);
void h5q_add_run_to_boxes(h5q_box_list *list, const h5q_box *within, h5q_stretch elements, h5q_error *err);

/* The boxes of both lists, in the row-major order of their first elements. */
h5q_box_list h5q_join_box_lists(const h5q_box_list *a, const h5q_box_list *b, h5q_error *err);
void h5q_free_box_list(h5q_box_list *list);

#endif
