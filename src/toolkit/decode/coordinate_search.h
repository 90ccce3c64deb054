/* Finding elements by the values of a view's coordinates. */
#ifndef H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H
#define H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H

#include "toolkit/decode/view.h"

typedef struct {
    const view_coordinate *coordinate; /* NULL for a dimension that has none, whose indices then count */
    unsigned dimension;
    uint64_t first, count;
    bool is_range;   /* was asked for, even if it holds one element */
    bool is_outside; /* the value is beyond the coordinate's last by more than a step */
} coordinate_match;

/* `name` is that of a dimension, or of a coordinate that has one dimension. `wanted` is a value, for which
 * the nearest is taken, or LOW..HIGH, with both ends included and either left out. A value is a number, a
 * time or a label, as the coordinate's are. A time such as 2020-03 is all of that period, and alone it takes
 * the first time in it. Longitudes wrap around. */
bool search_coordinate(const data_view *view, const char *name, const char *wanted, coordinate_match *match,
                       h5q_error *err);

#endif
