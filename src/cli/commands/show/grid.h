/* A frame reduced, as it streams, to as many cells as a terminal has room for. */
#ifndef H5Q_CLI_COMMANDS_SHOW_GRID_H
#define H5Q_CLI_COMMANDS_SHOW_GRID_H

#include "cli/commands/show/frame.h"

/* What is kept of a block of elements. */
typedef struct {
    double least, most; /* the first is the greater if the block has no value */
    double sum;
    uint64_t count; /* of the values in the sum */
    uint64_t seen;  /* elements, with or without a value */
} grid_cell;

static inline bool has_value(const grid_cell *cell) {
    return cell->least <= cell->most;
}

/* Of a cell that has a value. */
double mean_of(const grid_cell *cell);

/* The frame's rows and columns in the order of their indices, even if the slice reverses them. A line is one
 * row. */
typedef struct {
    uint64_t lengths[2]; /* in elements */
    size_t counts[2];    /* in cells */
    grid_cell whole;     /* all of the cells together */
    grid_cell *cells;    /* release with free() */
} grid;

/* The first of the `length` elements along a dimension that falls in cell `index` of `count`. */
uint64_t first_in_cell(uint64_t length, size_t count, size_t index);

/* The element whose coordinate labels that cell: the middle one, but at either end the very end. */
uint64_t position_of_cell(uint64_t length, size_t count, size_t index);

/* Each count is at least 1 and at most the length. Lost values are reported and left out. False after
 * reporting why nothing can be drawn. */
bool reduce_frame(const frame *f, const size_t counts[2], grid *g);

/* `first` counts the frame's elements in the order of their indices. A number is NaN if there is no value. */
typedef void numbers_fn(void *context, uint64_t first, const double *numbers, size_t count);

/* Give `take` every number of one channel of the frame, on several threads. Lost values are reported only if
 * `reports_losses`. False after reporting why the frame cannot be read. */
bool stream_frame(const frame *f, unsigned channel, bool reports_losses, numbers_fn *take, void *context);

#endif
