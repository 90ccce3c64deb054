/* The differences between two elements, each of which h5diff counts and prints as a row of a table. */
#ifndef H5Q_CLI_TOOLS_H5DIFF_ROWS_H
#define H5Q_CLI_TOOLS_H5DIFF_ROWS_H

#include "cli/tools/h5diff/differ.h"

#define GAP_AFTER_POSITION "          "

enum { ELEMENTS_AT_ONCE = 256 };

/* Two arrays whose values are being compared. */
typedef struct {
    differ *differ;
    const h5q_object *arrays[2];
    const char *titles[2];
    const h5q_shape *shape;
    const h5q_range *selection; /* of the first array, or NULL */
    bool has_heading;
} value_table;

/* Rows that one thread has made, and that are not yet in the output. */
typedef struct {
    value_table *table;
    const h5diff_settings *settings;
    h5q_heap *heaps[2];
    uint64_t ordinal; /* of the elements at hand */
    uint64_t count;   /* of differences */
    h5q_textbuf text;
    bool starts_relative; /* the first row has a column for the relative difference */
    h5q_error faults[2];  /* the first value of a side that was unreadable */
} row_batch;

/* elements.c */
/* Count and spell the differences between two values of these parts. */
void diff_elements(row_batch *b, const h5q_part *const parts[2], const uint8_t *const values[2]);
/* Start a row with the elements' position. */
void start_row(row_batch *b, bool is_relative);
/* Move the rows to the output, after the table's heading if they are its first. */
void flush_rows(row_batch *b);

/* numbers.c */
void diff_integers(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]);
void diff_floats(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]);
void diff_complex_numbers(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]);

/* float_rows.c: up to ELEMENTS_AT_ONCE neighbours, from the batch's `ordinal` on. False if they need the care
 * of diff_elements, and nothing is done. */
bool diff_many_floats(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2],
                      size_t count);

/* references.c. It prints by itself, so it needs its turn. */
void diff_references(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]);

#endif
