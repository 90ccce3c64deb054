/* Finding elements by the values of a view's coordinates. */
#ifndef H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H
#define H5Q_TOOLKIT_DECODE_COORDINATE_SEARCH_H

#include "core/base/arena.h"
#include "toolkit/decode/turn.h"

typedef struct {
    const view_coordinate *coordinate; /* NULL for a dimension that has none, whose indices then count */
    unsigned dimension;
    uint64_t first, count;
    const uint64_t *list; /* NULL, or the `count` indices if they do not follow each other */
    bool is_range;  /* the dimension stays: a range was asked for, or a value that several elements have */
    bool is_period; /* one period was asked for, and it holds several times */
    grid_turn turn; /* has a period if the range crosses the edge of a grid of longitudes */
} coordinate_match;

/* `name` is that of a dimension, of a coordinate that has one dimension, or of an annotation. `wanted` is a
 * value, or LOW..HIGH with both ends included and either left out. A value is a number, a time or a label, as
 * the coordinate's are. A time such as 2020-03 takes all of that period. Longitudes wrap around.
 *
 * Of a coordinate it takes the nearest number, and fails if that is more than one step away. An annotation is
 * in no order, so of that it takes all elements that have the number. The match points into the arena. */
bool h5q_search_coordinate(const data_view *view, const char *name, const char *wanted, h5q_arena *arena,
                           coordinate_match *match, h5q_error *err);

/* The two ends of what was asked for, which are the same text unless it is a range. */
typedef struct {
    const char *whole, *low, *high;
    bool is_range;
} wanted_values;

/* Let the match take these indices, of which there is at least one. */
bool h5q_match_indices(const h5q_vector *indices, h5q_arena *arena, coordinate_match *match, h5q_error *err);

static inline uint64_t h5q_matched_index(const coordinate_match *match, uint64_t position) {
    return match->list ? match->list[position] : match->first + position;
}

/* Whether `name` is that of a dimension or its coordinate, and if so of which. "lat" and "lon" also name any
 * coordinate that is known as one. */
bool h5q_find_named_dimension(const data_view *view, const char *name, unsigned *dimension);

#endif
