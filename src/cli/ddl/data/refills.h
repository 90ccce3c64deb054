/* An oddity of h5dump: it reads a whole dataset through a buffer of 32 MiB, and forgets to start a new line
 * for a row that comes first in the refilled buffer. That row's values go on in the line before, until the
 * line is full or holds as many values as a row has. Attributes, subsets and regions are not affected. */
#ifndef H5Q_CLI_DDL_DATA_REFILLS_H
#define H5Q_CLI_DDL_DATA_REFILLS_H

#include "h5quill.h"

/* The buffer is refilled at each multiple of `period` elements, and after each `step` within a period. */
typedef struct {
    uint64_t period, step;
} refill_pattern;

#define NO_REFILLS ((refill_pattern){UINT64_MAX, UINT64_MAX})

refill_pattern refills_of(const h5q_type *type, const h5q_shape *shape);

/* The first element from `ordinal` on that starts the buffer. Element 0 is one. */
uint64_t next_refill(refill_pattern pattern, uint64_t ordinal);

#endif
