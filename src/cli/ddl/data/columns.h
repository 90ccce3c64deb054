/* A faster way through a compound's plan: each number member is spelled for many elements at once, as a
 * column, and an element is then pieced together from its columns. */
#ifndef H5Q_CLI_DDL_DATA_COLUMNS_H
#define H5Q_CLI_DDL_DATA_COLUMNS_H

#include "cli/ddl/data/plan.h"

enum { COLUMN_ROWS = 128 };

/* The columns of one batch of elements. The struct starts as all zeros. */
typedef struct {
    struct column *of_step;
    size_t capacity;
    h5q_textbuf literals; /* a copy of the plan's literal text, with room to read past its end */
} columns;

/* Prepare for `count` elements. False if columns would gain nothing. */
bool plan_columns(columns *c, const plan *by, const value_style *style, size_t count);
/* Spell the numbers of up to COLUMN_ROWS elements of `size` bytes. */
void fill_columns(columns *c, const plan *by, const uint8_t *elements, size_t size, size_t count);
/* As print_element, for the element at `row` of the batch that fill_columns has spelled. */
bool print_row(const columns *c, printer *p, const plan *by, const uint8_t *element, size_t row);
void free_columns(columns *c);

#endif
