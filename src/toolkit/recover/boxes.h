/* Rectangular parts of a dataset, and lists of them. A scalar counts as one row of one value. */
#ifndef H5Q_TOOLKIT_RECOVER_BOXES_H
#define H5Q_TOOLKIT_RECOVER_BOXES_H

#include "core/base/memory.h"

typedef struct {
    unsigned rank;
    uint64_t start[H5Q_MAX_RANK], dims[H5Q_MAX_RANK];
} box;

box h5q_whole_box(const h5q_shape *shape);
uint64_t h5q_elements_in_box(const box *b);

/* Elements that follow each other in the row-major order of a box. */
typedef struct {
    uint64_t first, count;
} run;

/* Take from the front of `rest` the most elements, up to `most`, that form a box. False if none is left. */
bool h5q_take_box(const box *within, run *rest, uint64_t most, box *taken);

/* Boxes of one rank that do not overlap. Zero it first. */
typedef struct {
    unsigned rank;
    uint64_t elements;
    h5q_vector bounds; /* an item has, for each dimension, the first coordinate and the one after the last */
} box_list;

static inline size_t count_boxes(const box_list *list) {
    return list->bounds.count;
}

box h5q_listed_box(const box_list *list, size_t index);

/* A box joins the one before it if they form a box together, so row-major order keeps the list short. */
void h5q_add_to_boxes(box_list *list, const box *b, h5q_error *err);
void h5q_add_run_to_boxes(box_list *list, const box *within, run elements, h5q_error *err);

/* The boxes of both lists, in the row-major order of their first elements. */
box_list h5q_join_box_lists(const box_list *a, const box_list *b, h5q_error *err);
void h5q_free_box_list(box_list *list);

#endif
