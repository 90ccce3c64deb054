/* The first pass over a slab: each element as a "cell" of text, before any line is broken. */
#ifndef H5Q_CLI_DDL_DATA_CELLS_H
#define H5Q_CLI_DDL_DATA_CELLS_H

#include "cli/ddl/data/columns.h"
#include "cli/text/number/number_cells.h"
#include "core/type/losses.h"

enum { STARTS_PADDING = 16, LONGEST_CELLS = INT32_MAX - 1 };

/* Cell i is text[starts[i]] up to text[starts[i + 1]]: a space, the value and a comma. A lost element has an
 * empty cell. The struct starts as all zeros. */
typedef struct {
    h5q_textbuf text;
    uint32_t *starts; /* followed by STARTS_PADDING entries that are past any text */
    size_t count, capacity;
    bool has_gaps;
    bool wraps;      /* set once a line has started inside a row */
    void *converted; /* room for `capacity` numbers */
    columns columns;
    h5q_textbuf line_head; /* scratch space of break_lines */

    /* The elements that were read but could not be spelled, such as strings in a damaged heap. */
    h5q_losses failures;
} cells;

bool is_plain_number(const h5q_type *type, const value_style *style);
/* The function that spells a run of plain numbers. */
number_cells_fn *number_cells_in(const value_style *style, h5q_native type);
/* Plain numbers and variable-length strings need no plan, as format_cells has loops of its own for them. */
bool needs_plan(const h5q_type *type, const value_style *style);

/* `by` may be NULL if no plan is needed. `lost` may be NULL. */
void format_cells(cells *c, printer *p, const plan *by, const uint8_t *values, const uint8_t *lost,
                  size_t count);
void free_cells(cells *c);

#endif
