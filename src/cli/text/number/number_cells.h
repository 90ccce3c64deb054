/* Runs of C numbers as cells of text: a space, the number as DDL spells it, and a comma. */
#ifndef H5Q_CLI_TEXT_NUMBER_NUMBER_CELLS_H
#define H5Q_CLI_TEXT_NUMBER_NUMBER_CELLS_H

#include "h5quill.h"

/* The most that a cell takes, " -1.23456789012345e-308,", and what a run may scribble past its end. */
enum { LONGEST_NUMBER_CELL = 24, NUMBER_CELLS_SLACK = 48 };

/* Write the cells of `count` numbers at `base` + `start`, and the position of each to `starts`. The numbers
 * lie `stride` bytes apart and need not be aligned. Returns the position after the last cell. */
typedef uint32_t number_cells_fn(const uint8_t *numbers, size_t stride, size_t count, char *base,
                                 uint32_t start, uint32_t *starts);

/* The fastest function for this machine, for any type but long double. */
number_cells_fn *number_cells_for(h5q_native type);

/* Doubles as %.15g spells them. */
extern number_cells_fn *const fifteen_digit_cells;

number_cells_fn *portable_number_cells(h5q_native type);
/* NULL on a machine with neither AVX2 nor NEON. */
number_cells_fn *vector_number_cells(h5q_native type);

#endif
