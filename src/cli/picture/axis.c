#include "cli/picture/axis.h"

#include "cli/input/labels.h"
#include "toolkit/decode/cf/geography.h"
#include "toolkit/job/number_batch.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* ---- Reading coordinates ---- */

bool has_numeric_coordinate(const plot_axis *a) {
    return a->coordinate && is_quantity(a->coordinate->type);
}

/* NaN if it is missing or cannot be read. */
static long double number_at(const data_view *coordinate, const uint64_t *indices) {
    h5q_selection point = {.size = sizeof point, .points = indices, .point_count = 1};
    long double number;
    uint8_t is_missing = false;
    h5q_destination to = {.size = sizeof to,
                          .buffer = &number,
                          .buffer_size = sizeof number,
                          .as = H5Q_LONG_DOUBLE,
                          .missing = &is_missing};
    return h5q_read_into(coordinate->array, &point, &to, NULL) == H5Q_OK && !is_missing ? number
                                                                                        : (long double)NAN;
}

uint64_t index_at(const plot_axis *a, uint64_t position) {
    return h5q_sliced_index(a->part, a->dimension, position);
}

long double coordinate_at(const plot_axis *a, uint64_t position) {
    return has_numeric_coordinate(a) ? number_at(a->coordinate, &(uint64_t){index_at(a, position)})
                                     : (long double)NAN;
}

plot_axis open_axis(const data_view *view, const slice *part, unsigned dimension, const reporter *r) {
    plot_axis a = {.view = view,
                   .part = part,
                   .dimension = dimension,
                   .length = part->ranges[dimension].count,
                   .name = view->dimension_names[dimension],
                   .is_backwards = is_reversed(part, dimension)};
    const view_coordinate *c = part->picked_by[dimension];
    if (c) a.name = c->name;
    if (!c) c = h5q_coordinate_of_dimension(view, dimension);
    if (c) a.coordinate = open_coordinate_or_warn(view, c, TIMES_AS_NUMBERS, r);
    a.first = coordinate_at(&a, 0);
    a.last = coordinate_at(&a, a.length - 1);
    return a;
}

void close_axis(plot_axis *a) {
    h5q_close_view(a->coordinate);
}

/* ---- Directions ---- */

static bool grows_downwards(const data_view *coordinate) {
    char *positive = h5q_read_string_attribute(coordinate->object, "positive", NULL);
    bool is_down = positive && strcasecmp(positive, "down") == 0;
    free(positive);
    return is_down;
}

/* How much a latitude of several dimensions grows from the axis's first element to its last; or NaN. */
static double northward_change(const plot_axis *a) {
    double change = NAN;
    for (size_t i = 0; isnan(change) && i < a->view->coordinate_count; i++) {
        const view_coordinate *c = &a->view->coordinates[i];
        h5q_error ignored;
        data_view *opened = c->rank > 1 ? h5q_open_coordinate(a->view, c, TIMES_AS_STORED, &ignored) : NULL;
        if (opened && h5q_is_latitude(opened)) {
            uint64_t first[H5Q_MAX_RANK], last[H5Q_MAX_RANK];
            for (unsigned d = 0; d < c->rank; d++) {
                uint64_t middle =
                    h5q_sliced_index(a->part, c->axes[d], a->part->ranges[c->axes[d]].count / 2);
                bool is_own = c->axes[d] == a->dimension;
                first[d] = is_own ? index_at(a, 0) : middle;
                last[d] = is_own ? index_at(a, a->length - 1) : first[d];
            }
            change = (double)(number_at(opened, last) - number_at(opened, first));
        }
        h5q_close_view(opened);
    }
    return change;
}

static bool has_direction(const plot_axis *a) {
    return a->first < a->last || a->first > a->last;
}

/* The ends of a longitude that crosses the date line say nothing, so its first step decides. */
void orient_horizontally(plot_axis *a) {
    enum { FULL_CIRCLE = 360 };
    if (!has_direction(a)) return;
    a->is_backwards = a->first > a->last;
    if (h5q_is_longitude(a->coordinate))
        a->is_backwards = remainderl(coordinate_at(a, 1) - a->first, FULL_CIRCLE) < 0;
}

void orient_map(plot_axis *vertical, plot_axis *horizontal) {
    if (h5q_is_longitude(vertical->coordinate) && h5q_is_latitude(horizontal->coordinate)) {
        plot_axis longitude = *vertical;
        *vertical = *horizontal;
        *horizontal = longitude;
    }
    orient_horizontally(horizontal);
    double northward = northward_change(vertical);
    if (northward > 0 || northward < 0)
        vertical->is_backwards = northward > 0;
    else if (has_direction(vertical))
        vertical->is_backwards = (vertical->last > vertical->first) != grows_downwards(vertical->coordinate);
}
