/* Drawing a frame, and what the kinds of plot share. */
#ifndef H5Q_CLI_COMMANDS_SHOW_PLOT_H
#define H5Q_CLI_COMMANDS_SHOW_PLOT_H

#include "cli/commands/show/axis_labels.h"
#include "cli/commands/show/grid.h"
#include "cli/picture/scale.h"
#include "cli/report/terminal.h"

typedef struct svg svg;

/* A file that a plot goes into. */
typedef struct {
    output *out;
    svg *svg; /* NULL for a PNG, which has only the picture */
} figure;

typedef struct {
    const figure *figure; /* NULL for the terminal. With one, `out` gets only the title and the notes. */
    frame *frame;
    const picture_settings *settings;
    const terminal *terminal;
    h5q_textbuf *out;
    size_t width, height; /* columns for the plot with its labels, and lines for the plot alone */
} plot;

/* The columns to keep free for the label of a value. */
enum { VALUE_LABEL_ROOM = 11, TIME_LABEL_ROOM = 20, LARGE_INTEGER_ROOM = 22 };

/* These return false after reporting why nothing can be drawn. */
bool draw_line(const plot *p);
bool draw_map(const plot *p);
/* Of a frame that is_scatter. */
bool draw_scatter(const plot *p);

/* Whether the frame must be reduced once more to tell its values apart. If so, this frees the grid's cells.
 */
bool needs_second_pass(const plot *p, grid *g);

/* Apply --range to a default scale. Its percentiles are those of the values that are drawn, some of which may
 * be NaN. False after reporting why there is no scale. */
bool settle_scale(const plot *p, value_list drawn, value_scale *scale);

size_t value_label_room(const plot *p);
void append_value_label(h5q_textbuf *out, const plot *p, const value_scale *scale, double share);

/* The left margin of a line, `margin` columns wide and then the axis. An empty label has no tick. */
void append_margin(const plot *p, const h5q_textbuf *label, size_t margin);

/* A mark on an axis. */
typedef struct {
    size_t offset;     /* its column or row in the plot */
    uint64_t position; /* among the selected elements */
} tick;

enum { MOST_TICKS = 5, AXIS_WIDTH = 2 };

/* The axis below a plot of `columns`, with the labels that there is room for and its title. */
void append_horizontal_axis(const plot *p, const plot_axis *a, const tick *ticks, size_t count, size_t margin,
                            size_t columns);

/* The same for any labels and title, which it frees. */
void append_labelled_axis(const plot *p, h5q_textbuf *words, h5q_textbuf *title, const tick *ticks,
                          size_t count, size_t margin, size_t columns);

/* The line below the plot that gives the least and the greatest of all its values. */
void note_range(const plot *p, const value_scale *scale, value_list drawn, const grid *g);
/* Another line, if the axis is uneven. */
void note_uneven_axis(const plot *p, const plot_axis *a);

#endif
