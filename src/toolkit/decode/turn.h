/* A range of longitudes that crosses the edge of its grid, such as -10..40 on a grid of 0 to 360. The grid is
 * turned until the range starts at index 0, and its longitudes are shifted so that they do not jump. */
#ifndef H5Q_TOOLKIT_DECODE_TURN_H
#define H5Q_TOOLKIT_DECODE_TURN_H

#include "toolkit/decode/view.h"

typedef struct {
    uint64_t period; /* the indices in a full circle, without any that repeat the first; 0 for no turn */
    uint64_t first;  /* the index that comes to 0 */
    unsigned dimension;
    const view_coordinate *longitude;
    uint64_t before_jump; /* how many of the range's longitudes come before they would jump */
    int shifts[2];        /* the degrees that are added to those, and to the rest */
    double west;          /* the least longitude of the range, after its shift */
} grid_turn;

/* The grid's own index for one of the turned grid. */
static inline uint64_t h5q_unturned(const grid_turn *turn, uint64_t index) {
    return (turn->first + index) % turn->period;
}

/* Turn a view before its values are read. The coordinates that it opens from now on are turned with it. */
bool h5q_turn_view(data_view *view, const grid_turn *turn, h5q_error *err);

/* For h5q_open_coordinate: turn `labels`, the view of one of the coordinates of `view`, as that is turned. */
bool h5q_turn_coordinate(const data_view *view, const view_coordinate *coordinate, data_view *labels,
                         h5q_error *err);

#endif
