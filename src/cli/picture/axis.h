/* A dimension of an array as an axis of a picture: its coordinate and its direction. */
#ifndef H5Q_CLI_PICTURE_AXIS_H
#define H5Q_CLI_PICTURE_AXIS_H

#include "cli/args/slice.h"
#include "cli/report/report.h"
#include "toolkit/decode/view.h"

typedef struct {
    const data_view *view;
    const slice *part;
    unsigned dimension; /* of the view */
    uint64_t length;
    const char *name;        /* or NULL */
    data_view *coordinate;   /* NULL if indices label it */
    long double first, last; /* the coordinate at its ends; NaN unless that holds numbers */
    bool is_backwards;       /* its last element is at the left, or at the top */
} plot_axis;

/* Its direction is the slice's. A coordinate that cannot be read costs a warning. */
plot_axis open_axis(const data_view *view, const slice *part, unsigned dimension, const reporter *r);
void close_axis(plot_axis *a);

/* `position` counts the selected elements, in the order of their indices. */
uint64_t index_at(const plot_axis *a, uint64_t position);
bool has_numeric_coordinate(const plot_axis *a);
/* NaN if the coordinate has no number there. */
long double coordinate_at(const plot_axis *a, uint64_t position);

/* Let the coordinate grow to the right. */
void orient_horizontally(plot_axis *a);
/* Put the axes of a map in their places: north is up, and so are greater coordinates but for depths. */
void orient_map(plot_axis *vertical, plot_axis *horizontal);

#endif
