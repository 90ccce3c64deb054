/* Writing one file as DDL, h5dump's text form. As in h5dump, a line starts with its newline, so anything
 * may still be added to the line before. */
#ifndef H5Q_CLI_DUMP_DDL_H
#define H5Q_CLI_DUMP_DDL_H

#include "base/map.h"
#include "cli/catalog.h"
#include "cli/dump/settings.h"
#include "cli/report.h"
#include "text/values.h"

/* The arrays whose values are being printed because a reference led to them. */
typedef struct trail {
    const h5q_info *array;
    const struct trail *outer;
} trail;

typedef struct {
    const dump_settings *settings;
    h5q_file *file;
    reporter *reporter;
    output *out;
    unsigned indent;

    value_style style;
    value_writer *values;
    h5q_heap *heap;
    catalog *paths;   /* for hard links and committed types */
    catalog *targets; /* for references, which h5dump names by another walk */
    h5q_map shown;    /* from a file number and an address to the number of the tree that printed it */
    h5q_map open_groups;
    uint64_t tree, trees;
    unsigned external_depth;
    const trail *trail;
} ddl;

/* ddl.c: the writer and its lines. */
void ddl_start(ddl *d, const dump_settings *settings, h5q_file *file, reporter *r, output *out);
void ddl_finish(ddl *d);

static inline text *ddl_text(const ddl *d) {
    return &d->out->buffer;
}

static inline void ddl_add(const ddl *d, const char *words) {
    text_add(ddl_text(d), words);
}

static inline void ddl_line(const ddl *d, const char *words) {
    text_char(ddl_text(d), '\n');
    text_spaces(ddl_text(d), d->indent);
    ddl_add(d, words);
}

/* Append a name from the file in quotes. */
void ddl_quoted(const ddl *d, const char *name);
/* A line `KEYWORD "name"`. */
void ddl_named(const ddl *d, const char *keyword, const char *name);
/* End the line with a brace and indent; and the reverse. */
void ddl_open(ddl *d);
void ddl_close(ddl *d);
void ddl_numbers(const ddl *d, const uint64_t *numbers, unsigned count, const char *separator);

/* ddl_objects.c: an object and everything under it. */
void ddl_tree(ddl *d, const h5q_object *object, const char *path);

/* ddl_types.c */
void ddl_type(ddl *d, const h5q_type *type);
/* The DATATYPE and DATASPACE lines of a dataset or an attribute. */
void ddl_type_and_shape(ddl *d, const h5q_object *array);

/* ddl_properties.c: what -p adds to a dataset. */
void ddl_properties(ddl *d, const h5q_object *dataset, const char *path);

/* ddl_data.c: a DATA block. */
void ddl_data(ddl *d, const h5q_object *array, const h5q_range *selection, const char *path);

/* ddl_references.c */
void ddl_references(ddl *d, const h5q_object *array, const h5q_range *selection, loss_log *log);
bool ddl_nested_reference(void *context, printer *p, const h5q_reference *reference);

/* ddl_regions.c */
void ddl_region(ddl *d, const h5q_region *region);
void ddl_mapping_selection(ddl *d, const h5q_region *region);

#endif
