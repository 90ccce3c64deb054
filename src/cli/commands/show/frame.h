/* The part of an array that is drawn: a line or a plane. */
#ifndef H5Q_CLI_COMMANDS_SHOW_FRAME_H
#define H5Q_CLI_COMMANDS_SHOW_FRAME_H

#include "cli/args/slice.h"
#include "cli/picture/numbers.h"
#include "cli/report/report.h"

typedef struct {
    const data_view *view;
    reporter *reporter;
    number_source numbers;
    slice part; /* of one or two dimensions, each longer than 1 */

    /* A colour image has this many channels, from the one in `part` on. Their mean is its brightness. */
    unsigned channel_count; /* 0 if the array is no colour image */
    unsigned channel_dimension;

    uint64_t frame_count; /* in what was selected, of which `part` is the first */
    unsigned stepped;     /* if there are several, the view's dimension that leads to the next */
    uint64_t next_index;  /* of the next, along that */
} frame;

/* Narrow the selection in `part`, which has at least two elements, to its first frame. */
void choose_first_frame(frame *f);

static inline bool is_channel(const frame *f, unsigned dimension) {
    return f->channel_count && dimension == f->channel_dimension;
}

/* Whether it is two columns of a table of cells or genes, whose rows are points. */
bool is_scatter(const frame *f);

/* Whether the frame counts events, as a detector does, given its least value. A single high count then
 * matters. */
bool holds_counts(const frame *f, double least);

/* The line that says how to choose another frame, if there is one. */
void append_frame_advice(h5q_textbuf *out, const frame *f);

#endif
