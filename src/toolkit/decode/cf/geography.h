/* Latitudes and longitudes, and the element that is nearest to a place on Earth. */
#ifndef H5Q_TOOLKIT_DECODE_CF_GEOGRAPHY_H
#define H5Q_TOOLKIT_DECODE_CF_GEOGRAPHY_H

#include "toolkit/decode/view.h"

/* Whether a view, which may be NULL, holds such numbers in degrees. */
bool h5q_is_latitude(const data_view *coordinate);
bool h5q_is_longitude(const data_view *coordinate);

/* The view's coordinate of this name, or NULL. Failing that, "lat" and "lon" name its first latitude and its
 * first longitude. */
const view_coordinate *h5q_coordinate_named(const data_view *view, const char *name);

/* A latitude and a longitude that have the same dimensions, as those of stations or of a curvilinear grid do.
 * Neither can then be searched without the other. */
typedef struct {
    const view_coordinate *latitude, *longitude;
} place_coordinates;

/* Whether the view's coordinates of these names are such a pair, in this order. */
bool h5q_find_place_coordinates(const data_view *view, const char *latitude, const char *longitude,
                                place_coordinates *pair);

typedef struct {
    uint64_t indices[H5Q_MAX_RANK]; /* along the pair's dimensions */
    double kilometres;              /* from the place, along a great circle */
} place_match;

/* Of several that are equally near, this takes the first. On a grid of several dimensions, a place that is
 * more than one step away is an error; stations have no steps. */
bool h5q_search_place(const data_view *view, place_coordinates pair, const char *latitude,
                      const char *longitude, place_match *match, h5q_error *err);

#endif
