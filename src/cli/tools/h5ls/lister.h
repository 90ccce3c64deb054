/* What the parts of h5ls share. Unlike DDL, each of its lines ends with its newline. */
#ifndef H5Q_CLI_TOOLS_H5LS_LISTER_H
#define H5Q_CLI_TOOLS_H5LS_LISTER_H

#include "cli/ddl/data/value_writer.h"
#include "cli/text/report.h"
#include "core/base/map.h"

typedef struct {
    bool shows_addresses, shows_values, shows_full_names, shows_file_names, is_verbose;
    bool is_recursive, lists_groups_themselves;
    bool follows_soft_links, follows_external_links, refuses_dangling_links;
    bool labels_members, bytes_are_text, is_simple, is_hex;
    unsigned width; /* 0 gives each value a line */
} h5ls_settings;

/* The listing of one operand. */
typedef struct {
    const h5ls_settings *settings;
    h5q_file *file;
    unsigned file_number; /* libhdf5 numbers the files in the order of opening, from 1 */
    reporter *reporter;
    output *out;
    value_writer *values; /* NULL unless values are shown */
    h5q_heap *heap;
} lister;

static inline h5q_textbuf *listed_text(const lister *l) {
    return &l->out->buffer;
}

static inline unsigned number_of_file(const lister *l, const h5q_file *file) {
    return l->file_number + h5q_describe_file(file)->number;
}

/* tree.c */
/* List the object or link at an absolute path, or the root if that is NULL. False if there is none, or if a
 * link dangles that must not. */
bool list_path(lister *l, const char *path);

/* details.c */
/* The lines below an object's name: its attributes, storage, type and values. */
void list_details(lister *l, const h5q_object *object, const char *path);

/* types.c */
/* Append a name as a C string without its quotes. Returns the columns that it takes. */
size_t append_listed_name(h5q_textbuf *t, const char *name, bool escapes_spaces);
void list_type(const lister *l, const h5q_info *owner);

/* values.c */
/* Whether h5ls shows a type's values as one quoted text. */
bool is_listed_as_text(const h5ls_settings *settings, const h5q_type *type);
/* Marks a place inside a value where its line may break. No value holds this byte, as it would be escaped. */
enum { OPTIONAL_BREAK = '\1' };
/* NULL if the type needs no plan. */
plan *plan_listed_values(const h5ls_settings *settings, const h5q_type *type, const value_style *style);

/* data.c */
enum { DATASET_INDENT = 9, ATTRIBUTE_INDENT = 15 }; /* of values; -S takes a space away */
/* The "Data:" lines of a dataset or an attribute. */
void list_data(lister *l, const h5q_object *array, const char *path);

/* lines.c */
/* How values are laid out in lines: the `form` of a line_layout, whose `indent` is not used. */
typedef struct {
    unsigned indent;
    unsigned hidden_indent; /* columns that h5ls counts in each line but does not print */
    unsigned inner_indent;  /* more spaces for a line that starts inside a value */
    bool is_simple, is_text, has_optional_breaks;
} listed_lines;

line_breaking break_listed_lines;

#endif
