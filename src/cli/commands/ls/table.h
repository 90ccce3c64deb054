/* Lines in aligned columns that fit a terminal. They are aligned and written a page at a time, so that
 * memory does not grow with the file; a column never narrows. */
#ifndef H5Q_CLI_COMMANDS_LS_TABLE_H
#define H5Q_CLI_COMMANDS_LS_TABLE_H

#include "cli/report/terminal.h"
#include "cli/text/output.h"

typedef enum {
    GUIDE, /* the lines of the tree before the name */
    NAME,
    TYPE,
    SHAPE,
    UNITS, /* only with --decode */
    SIZE,
    CHUNKS,
    FILTERS,
    RATIO,
    REMARK,      /* follows the last cell, without alignment */
    LOWER_GUIDE, /* for a further line of the same row */
    CELL_COUNT
} cell;

/* The cells are printable. A row with no TYPE is not aligned. */
typedef struct {
    h5q_textbuf cells[CELL_COUNT];
    colour colour; /* of the name */
} table_row;

typedef struct table table;

table *open_table(output *out, const terminal *to);
/* Copy the row, and empty it for the next. */
void add_row(table *t, table_row *row);
void close_table(table *t);

#endif
