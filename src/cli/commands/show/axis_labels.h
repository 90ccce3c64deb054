/* The words beside an axis of a plot. */
#ifndef H5Q_CLI_COMMANDS_SHOW_AXIS_LABELS_H
#define H5Q_CLI_COMMANDS_SHOW_AXIS_LABELS_H

#include "cli/picture/axis.h"

/* These append printable text. */
void append_axis_label(h5q_textbuf *out, const plot_axis *a, uint64_t position);
void append_axis_name(h5q_textbuf *out, const plot_axis *a);
/* Such as "lat [degrees_north]". */
void append_axis_title(h5q_textbuf *out, const plot_axis *a);

/* Whether the coordinate is so far from evenly spaced that a plot by index distorts it. */
bool is_uneven(const plot_axis *a);

#endif
