/* A dimension of a frame as an axis of a plot: its name, its labels and its direction. */
#ifndef H5Q_CLI_COMMANDS_SHOW_AXIS_H
#define H5Q_CLI_COMMANDS_SHOW_AXIS_H

#include "cli/commands/show/frame.h"

typedef struct {
    const frame *frame;
    unsigned dimension; /* of the view */
    uint64_t length;
    const char *name;      /* or NULL */
    data_view *coordinate; /* NULL if indices label it */
    double first, last;    /* the coordinate at its ends; NaN unless that holds numbers */
    bool is_backwards;     /* its last element is at the left, or at the top */
} plot_axis;

/* Its direction is the slice's. A coordinate that cannot be read costs a warning. */
plot_axis open_axis(const frame *f, unsigned dimension);
void close_axis(plot_axis *a);

/* Let the coordinate grow to the right. */
void orient_horizontally(plot_axis *a);
/* Put the axes of a map in their places: north is up, and so are greater coordinates but for depths. */
void orient_map(plot_axis *vertical, plot_axis *horizontal);

/* These append printable text. `place` counts the selected elements, in the order of their indices. */
void append_axis_label(h5q_textbuf *out, const plot_axis *a, uint64_t place);
void append_axis_name(h5q_textbuf *out, const plot_axis *a);
/* Such as "lat [degrees_north]". */
void append_axis_title(h5q_textbuf *out, const plot_axis *a);

/* Whether the coordinate is so far from evenly spaced that a plot by index distorts it. */
bool is_uneven(const plot_axis *a);

#endif
