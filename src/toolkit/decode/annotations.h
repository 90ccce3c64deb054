/* Annotations: the columns of a table that has a row for each element along a dimension, as AnnData's obs has
 * for the rows of X. Each can serve as a coordinate, but is opened only if it is asked for by name. */
#ifndef H5Q_TOOLKIT_DECODE_ANNOTATIONS_H
#define H5Q_TOOLKIT_DECODE_ANNOTATIONS_H

#include "core/base/arena.h"
#include "toolkit/decode/view.h"

typedef struct {
    const view_coordinate *items;
    size_t count;
} annotation_list;

/* All of the view's, kept in the arena. A table that cannot be opened has none. */
bool h5q_list_annotations(const data_view *view, h5q_arena *arena, annotation_list *list, h5q_error *err);

/* `name` is a column's, or has that of its dimension in front, as in "obs.total_counts". NULL without an
 * error if there is none. It is an error if two tables have the name. */
const view_coordinate *h5q_find_annotation(const data_view *view, annotation_list list, const char *name,
                                           h5q_error *err);

#endif
