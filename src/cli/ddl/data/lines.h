/* The second pass over a slab: breaking its cells into lines that start with an index. */
#ifndef H5Q_CLI_DDL_DATA_LINES_H
#define H5Q_CLI_DDL_DATA_LINES_H

#include "cli/ddl/data/cells.h"
#include "cli/ddl/data/refills.h"
#include "core/base/checked.h"

typedef struct {
    unsigned indent, width;
    bool shows_indices;
    bool has_selection;
    unsigned rank;        /* at least 1; a scalar is one element of one dimension */
    const uint64_t *dims; /* of the whole array */
    h5q_range ranges[H5Q_MAX_RANK];
    uint64_t comma_period; /* each element at a multiple of this ends a list, and has no comma */
    refill_pattern refills;
    const void *form; /* from the value_job, for a line_breaking of its own */
} line_layout;

/* The column of a line that can take no more. */
#define LINE_FULL (SIZE_MAX / 2)

/* The last line so far, which more values may join. */
typedef struct {
    size_t column;
    uint64_t first;         /* the ordinal of its first element */
    bool ends_broken_value; /* for h5ls, which also breaks lines inside a value */
} open_line;

static inline uint64_t row_length(const line_layout *layout) {
    return layout->ranges[layout->rank - 1].count * layout->ranges[layout->rank - 1].block;
}

/* Count the cells, from the first of `starts`, that end at or before the offset `reach`. They are compared in
 * groups of a fixed size, which needs no branch. */
static inline size_t count_fitting(const uint32_t *starts, size_t reach) {
    int32_t last = (int32_t)h5q_min(reach, LONGEST_CELLS);
    for (size_t count = 0;; count += STARTS_PADDING) {
        int32_t fitting = 0;
#pragma GCC unroll 1 /* GCC would unroll the loop, and then fail to vectorise it */
        for (size_t i = 1; i <= STARTS_PADDING; i++) fitting += (int32_t)starts[count + i] <= last;
        if (fitting < STARTS_PADDING) return count + (size_t)fitting;
    }
}

void coordinates_of(const line_layout *layout, uint64_t ordinal, uint64_t *coordinates);

/* Append the cells, of which the first is element `first`, to `line`, and bring that up to date. Each new
 * line starts with its newline. */
typedef void line_breaking(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                           h5q_textbuf *out);
line_breaking break_lines;

#endif
