/* What the parts of `export` share: the datasets to write, and the writers of each format. */
#ifndef H5Q_CLI_EXPORT_JOB_H
#define H5Q_CLI_EXPORT_JOB_H

#include "cli/args/slice.h"
#include "cli/report/report.h"
#include "type/compiled.h"

typedef struct {
    const char *slice, *fields; /* or NULL */
    bool salvage, raw_text;
} export_settings;

typedef struct {
    const char *path;
    char *name; /* among the other inputs: the path's last name, or all of it if that is ambiguous */
    h5q_object *dataset;
    const h5q_info *info;
    h5q_type type;               /* the dataset's, or a compound of only the chosen fields */
    h5q_member *chosen;          /* the members of that compound, which the input owns */
    h5q_compiled_type *compiled; /* from `type` */
    slice slice;
} export_input;

typedef struct {
    const export_settings *settings;
    h5q_file *file;
    reporter *reporter;
    export_input *inputs;
    size_t input_count;
    output *out;
    bool is_terminal; /* `out` is */
} export_job;

/* Report that the input cannot be exported as asked, and return false. */
bool refuse(const export_job *job, const export_input *input, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These return false after reporting why. Call close_inputs either way. */
bool open_inputs(export_job *job, char *const *paths, size_t count);
bool choose_fields(const export_job *job, export_input *input);
void close_inputs(export_job *job);

/* False if the output is not complete, which they report unless a write failed. */
bool write_csv(const export_job *job);
bool write_tsv(const export_job *job);
bool write_json(const export_job *job);
bool write_json_lines(const export_job *job);
bool write_npy(const export_job *job);
bool write_png(const export_job *job);

#endif
