/* Finding elements by the values of a view's coordinates. */
#ifndef H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H
#define H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H

#include "toolkit/decode/turn.h"

typedef struct {
    const view_coordinate *coordinate; /* NULL for a dimension that has none, whose indices then count */
    unsigned dimension;
    uint64_t first, count;
    bool is_range;  /* the dimension stays: a range was asked for, or a period that holds several times */
    bool is_period; /* one period was asked for, and it holds several times */
    grid_turn turn; /* has a period if the range crosses the edge of a grid of longitudes */
} coordinate_match;

/* `name` is that of a dimension, or of a coordinate that has one dimension. `wanted` is a value, or LOW..HIGH
 * with both ends included and either left out. A value is a number, a time or a label, as the coordinate's
 * are. It takes the nearest number, and fails if that is more than one step of the coordinate away. A time
 * such as 2020-03 takes all of that period. Longitudes wrap around. */
bool h5q_search_coordinate(const data_view *view, const char *name, const char *wanted,
                           coordinate_match *match, h5q_error *err);

/* Whether `name` is one for that search, and if so of which dimension. "lat" and "lon" also name any
 * coordinate that is known as one. */
bool h5q_find_named_dimension(const data_view *view, const char *name, unsigned *dimension);

#endif
