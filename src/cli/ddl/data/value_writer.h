/* Streaming an array's values as the lines of a DATA block. */
#ifndef H5Q_CLI_DDL_DATA_VALUE_WRITER_H
#define H5Q_CLI_DDL_DATA_VALUE_WRITER_H

#include "cli/ddl/data/lines.h"
#include "cli/text/output.h"

/* Buffers that are kept from one array to the next. */
typedef struct value_writer value_writer;

value_writer *new_value_writer(h5q_file *file);
void free_value_writer(value_writer *w);

typedef struct {
    const h5q_object *array;
    const h5q_range *selection; /* or NULL */
    const value_style *style;
    unsigned indent, width; /* a width of 0 gives each value a line */
    bool shows_indices;
    bool is_deeper;      /* the inner lines of a value are indented once more */
    bool is_subset;      /* number and end the lines as h5dump does inside SUBSET */
    bool shows_progress; /* set by begin_job_progress */
    /* For a form other than DDL; each may be NULL. `break_lines` gets its slabs in order, unless the width is
     * 0. */
    const plan *plan;
    line_breaking *break_lines;
    const void *line_form;
    void (*lose)(void *context, const h5q_loss *loss);
    void *context;
} value_job;

/* Have the job show its progress under this name, until another does or end_progress is called. */
void begin_job_progress(value_job *job, const char *path);

/* Lost elements are left out and passed to `lose`. A failed write gives H5Q_STOPPED. */
h5q_status write_values(value_writer *w, const value_job *job, output *out, h5q_error *error);
/* Where the last line of the last job ended; 0 if it had no values. */
size_t column_reached(const value_writer *w);
/* Whether the job just written had a line whose index ignores the stride, as h5dump's does. */
bool has_misnumbered_lines(const value_writer *w, const value_job *job);

#endif
