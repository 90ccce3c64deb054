/* A plot as SVG: its title, an area with axes around it, and its notes. */
#ifndef H5Q_CLI_COMMANDS_SHOW_SVG_H
#define H5Q_CLI_COMMANDS_SHOW_SVG_H

#include "cli/commands/show/plot.h"

struct svg {
    h5q_textbuf body;
    double top, width, height; /* of the area */
};

typedef enum { BOTTOM_SIDE, LEFT_SIDE, BAR_SIDE } svg_side;

typedef struct {
    value_scale scale;
    long double origin;    /* as a number_source has it */
    const cf_clock *clock; /* or NULL */
    bool is_backwards;
    const char *title; /* or NULL */
} svg_scale;

#define WIDE_ASPECT 1.8

/* The text of the plot so far becomes the title. `aspect` is the area's width over its height. */
void begin_svg(svg *s, const plot *p, double aspect);
/* The text of the plot since then becomes the notes. */
void write_svg(svg *s, h5q_textbuf *notes, output *out);

/* Fill the area with a PNG. */
void add_svg_image(svg *s, const h5q_textbuf *png);

/* A line, or else dots. A point is given as shares of the area, from its lower left corner. */
void begin_svg_path(svg *s, bool is_dots);
void add_svg_point(svg *s, double across, double up, bool starts_anew);
void end_svg_path(svg *s);

/* With `has_cells`, each element fills an equal part of the side. Otherwise the first and the last are at its
 * ends. */
void add_svg_axis(svg *s, svg_side side, const plot_axis *a, bool has_cells);
/* On BAR_SIDE this also draws the colour bar. */
void add_svg_scale(svg *s, svg_side side, const svg_scale *given);

#endif
