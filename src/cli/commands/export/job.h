/* What the parts of `export` share: the arrays and groups to write, and the writers of each format. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_JOB_H
#define H5Q_CLI_COMMANDS_EXPORT_JOB_H

#include "cli/args/slice.h"
#include "cli/input/decoding.h"
#include "cli/picture/settings.h"
#include "core/type/compiled.h"

typedef struct {
    const char *slice, *fields; /* or NULL */
    const char *output;         /* or NULL */
    h5q_textbuf at;
    bool decodes, salvage, raw_text, force;
    picture_settings picture;
} export_settings;

typedef struct {
    const char *path; /* for messages */
    char *name;       /* among the other inputs: the path's last name, or all of it if that is ambiguous */
    data_view *view;
    slice slice;

    /* Of an array. */
    const h5q_type *type;        /* the view's, or `narrowed` */
    h5q_type *narrowed;          /* NULL, or a compound of only the chosen fields, which the input owns */
    h5q_member *chosen;          /* the members of that compound, which it owns too */
    h5q_compiled_type *compiled; /* from `type`, which must therefore not move with the input */
} export_input;

typedef struct {
    const export_settings *settings;
    h5q_file *file;
    reporter *reporter;
    decoding *decoding;
    export_input *inputs;
    size_t input_count;
    export_input table; /* if the one PATH is a table, whose columns are then the inputs */
    h5q_vector
        annotations;   /* of view_coordinate: the columns that go beside the one input, a labelled matrix */
    bool names_inputs; /* there are several, or they are a table's */
    bool is_picture, is_sheet; /* the format is PNG; or CSV or TSV */
    bool may_nest;             /* the format is JSON, or none was asked for */
    output *out;
    bool is_terminal; /* `out` is */
} export_job;

/* Report that the input cannot be exported as asked, and return false. */
bool refuse(const export_job *job, const export_input *input, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These return false after reporting why. Call close_inputs either way. */
bool open_inputs(export_job *job, char *const *paths, size_t count);
bool choose_fields(const export_job *job, export_input *input);
/* The members of the job's table that --fields names, after its index. `order` has room for all. */
bool choose_columns(const export_job *job, size_t *order, size_t *count);
/* The annotations of a matrix that --fields names. */
bool choose_annotations(export_job *job, const export_input *matrix);
void close_inputs(export_job *job);

/* An input for all of a view, or for `part` of it, which it takes over. */
export_input input_of_view(const export_job *job, data_view *view, const char *name, const slice *part);
void close_export_input(export_input *input);

/* The nested lists of an array's values, for JSON. */
bool write_json_array(const export_job *job, const export_input *input);

/* False if the output is not complete, which they report unless a write failed. */
bool write_csv(const export_job *job);
bool write_tsv(const export_job *job);
bool write_json(const export_job *job);
bool write_json_lines(const export_job *job);
bool write_npy(const export_job *job);
bool write_png(const export_job *job);

#endif
