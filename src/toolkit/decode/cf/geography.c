#include "toolkit/decode/cf/geography.h"

#include "core/base/checked.h"
#include "core/select/ordinal.h"
#include "core/type/number.h"
#include "toolkit/decode/convention.h"
#include "toolkit/decode/view_scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LATITUDE, LONGITUDE, BOTH };
enum { POLE = 90, FULL_CIRCLE = 360, EARTH_DIAMETER_KM = 12742 };
static const double radians_in_degree = 0.017453292519943295;

static bool is_among(const char *word, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(word, *words) == 0) return true;
    return false;
}

/* CF knows them by their units (sections 4.1 and 4.2), and many files only by their names. */
static bool is_angle(const data_view *coordinate, const char *const *units, const char *const *names) {
    if (!coordinate || !h5q_is_number(coordinate->type)) return false;
    const char *own = coordinate->units;
    if (own && is_among(own, units)) return true;
    return is_among(h5q_view_name(coordinate), names) &&
           (!own || strncasecmp(own, "deg", strlen("deg")) == 0);
}

bool h5q_is_latitude(const data_view *coordinate) {
    static const char *const units[] = {"degrees_north", "degree_north", "degrees_N", "degree_N",
                                        "degreesN",      "degreeN",      NULL};
    static const char *const names[] = {"lat", "latitude", NULL};
    return is_angle(coordinate, units, names);
}

bool h5q_is_longitude(const data_view *coordinate) {
    static const char *const units[] = {"degrees_east", "degree_east", "degrees_E", "degree_E",
                                        "degreesE",     "degreeE",     NULL};
    static const char *const names[] = {"lon", "longitude", NULL};
    return is_angle(coordinate, units, names);
}

typedef bool coordinate_test(const data_view *coordinate);

static bool passes(coordinate_test *test, const data_view *view, const view_coordinate *c) {
    h5q_error ignored;
    data_view *opened = h5q_open_coordinate(view, c, TIMES_AS_STORED, h5q_clear(&ignored));
    bool has_passed = test(opened);
    h5q_close_view(opened);
    return has_passed;
}

const view_coordinate *h5q_coordinate_named(const data_view *view, const char *name) {
    for (size_t i = 0; i < view->coordinate_count; i++)
        if (strcmp(view->coordinates[i].name, name) == 0) return &view->coordinates[i];
    coordinate_test *test = NULL;
    if (strcmp(name, "lat") == 0) test = h5q_is_latitude;
    if (strcmp(name, "lon") == 0) test = h5q_is_longitude;
    for (size_t i = 0; test && i < view->coordinate_count; i++)
        if (passes(test, view, &view->coordinates[i])) return &view->coordinates[i];
    return NULL;
}

static const view_coordinate *coordinate_that(coordinate_test *test, const data_view *view,
                                              const char *name) {
    const view_coordinate *c = h5q_coordinate_named(view, name);
    return c && passes(test, view, c) ? c : NULL;
}

bool h5q_find_place_coordinates(const data_view *view, const char *latitude, const char *longitude,
                                place_coordinates *pair) {
    if (!view->coordinate_count) return false;
    const view_coordinate *north = coordinate_that(h5q_is_latitude, view, latitude);
    const view_coordinate *east = north ? coordinate_that(h5q_is_longitude, view, longitude) : NULL;
    *pair = (place_coordinates){north, east};
    return east && north->rank && north->rank == east->rank &&
           memcmp(north->axes, east->axes, north->rank * sizeof *north->axes) == 0;
}

typedef struct {
    const data_view *views[BOTH];
    double wanted[BOTH];
    uint64_t nearest; /* an ordinal */
    double nearest_place[BOTH];
    double least_haversine, greatest_haversine;
} place_search;

/* Of the angle between two places. It grows with their distance. */
static double haversine(const double a[BOTH], const double b[BOTH]) {
    double north = sin((a[LATITUDE] - b[LATITUDE]) * radians_in_degree / 2);
    double east = sin(remainder(a[LONGITUDE] - b[LONGITUDE], FULL_CIRCLE) * radians_in_degree / 2);
    return north * north +
           cos(a[LATITUDE] * radians_in_degree) * cos(b[LATITUDE] * radians_in_degree) * east * east;
}

/* A latitude beyond a pole is a mark for no place, which the file does not declare. */
static bool take_places(void *context, const h5q_slab *slab) {
    place_search *s = context;
    for (size_t i = 0; i < slab->count; i++) {
        double place[BOTH];
        for (size_t k = 0; k < BOTH; k++) {
            const h5q_type *type = s->views[k]->type;
            const uint8_t *missing = slab->missing[k];
            h5q_convert(type, (const uint8_t *)slab->values[k] + i * type->size, type->size, 1, H5Q_FLOAT64,
                        &place[k], NULL);
            if (missing && missing[i]) place[k] = NAN;
        }
        double own = haversine(place, s->wanted);
        if (isnan(own) || fabs(place[LATITUDE]) > POLE) continue;
        s->greatest_haversine = fmax(s->greatest_haversine, own);
        if (own >= s->least_haversine) continue;
        s->least_haversine = own;
        s->nearest = slab->first + i;
        memcpy(s->nearest_place, place, sizeof place);
    }
    return true;
}

static bool parse_degrees(const char *text, double *degrees, h5q_error *err) {
    char *end;
    *degrees = strtod(text, &end);
    return (end != text && !*end && isfinite(*degrees)) ||
           malformed(err,
                     "'%s' is not a number; these coordinates share their dimensions, so they take one place "
                     "and no range",
                     text);
}

static bool scan_places(place_search *s, place_match *match, h5q_error *err) {
    const h5q_shape *shape = &s->views[LATITUDE]->shape;
    h5q_axis all[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++) all[d] = (h5q_axis){.range = {0, 1, shape->dims[d], 1}};
    h5q_consumer consumer = {.size = sizeof consumer, .context = s, .finish = take_places};
    if (!h5q_scan_views(s->views, BOTH, all, &consumer, err)) return false;
    if (isinf(s->least_haversine)) return malformed(err, "the coordinates have no values");
    h5q_coordinates_in(shape->dims, shape->rank, s->nearest, match->indices);
    match->kilometres = EARTH_DIAMETER_KM * asin(sqrt(fmin(s->least_haversine, 1)));
    if (shape->rank < 2) return true;

    /* A step is the distance from the nearest point to the furthest of the points around it. */
    place_search around = {.views = {s->views[LATITUDE], s->views[LONGITUDE]}};
    memcpy(around.wanted, s->nearest_place, sizeof around.wanted);
    for (unsigned d = 0; d < shape->rank; d++) {
        uint64_t first = match->indices[d] - (match->indices[d] > 0);
        all[d].range = (h5q_range){first, 1, h5q_min(match->indices[d] + 2, shape->dims[d]) - first, 1};
    }
    consumer.context = &around;
    if (!h5q_scan_views(s->views, BOTH, all, &consumer, err)) return false;
    return s->least_haversine <= around.greatest_haversine ||
           malformed(err,
                     "the nearest point, at %g, %g, is %.1f km away, which is more than one step of the grid",
                     s->nearest_place[LATITUDE], s->nearest_place[LONGITUDE], match->kilometres);
}

bool h5q_search_place(const data_view *view, place_coordinates pair, const char *latitude,
                      const char *longitude, place_match *match, h5q_error *err) {
    place_search s = {.least_haversine = INFINITY};
    if (!parse_degrees(latitude, &s.wanted[LATITUDE], h5q_clear(err)) ||
        !parse_degrees(longitude, &s.wanted[LONGITUDE], err))
        return false;
    if (fabs(s.wanted[LATITUDE]) > POLE) return malformed(err, "the latitude %s is beyond a pole", latitude);
    data_view *north = h5q_open_coordinate(view, pair.latitude, TIMES_AS_STORED, err);
    data_view *east = north ? h5q_open_coordinate(view, pair.longitude, TIMES_AS_STORED, err) : NULL;
    s.views[LATITUDE] = north;
    s.views[LONGITUDE] = east;
    bool is_found = east && scan_places(&s, match, err);
    h5q_close_view(east);
    h5q_close_view(north);
    return is_found;
}
