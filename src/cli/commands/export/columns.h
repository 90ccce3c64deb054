/* The columns of a table: compounds, arrays and complex numbers flattened into single values. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_COLUMNS_H
#define H5Q_CLI_COMMANDS_EXPORT_COLUMNS_H

#include "cli/commands/export/job.h"
#include "toolkit/text/json/value.h"

typedef struct {
    size_t input, offset;
    h5q_json_plan *plan;
    bool owns_plan;
    bool is_text;     /* may need quotes */
    h5q_textbuf name; /* such as "position.x" or "samples[3]" */
} column;

typedef struct {
    column *items;
    size_t count;
} columns;

columns sheet_columns(const export_job *job);
void free_sheet_columns(columns *c);

#endif
