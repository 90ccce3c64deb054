/* What the parts of the printer share. It writes one file as DDL, h5dump's text form. As in h5dump, a line
 * starts with its newline, so anything may still be added to the line before. */
#ifndef H5Q_CLI_DDL_PRINT_PRINTER_H
#define H5Q_CLI_DDL_PRINT_PRINTER_H

#include "cli/ddl/data/value_writer.h"
#include "cli/ddl/print/document.h"
#include "cli/ddl/references.h"
#include "cli/text/speculative_text.h"
#include "core/model/walk.h"

/* The arrays whose values are being printed because a reference led to them, from the innermost. */
typedef struct reference_chain {
    const h5q_info *array;
    const struct reference_chain *outer;
} reference_chain;

typedef struct {
    const ddl_settings *settings;
    h5q_file *file;
    reporter *reporter;
    const ddl_streams *streams;
    unsigned indent;

    value_style style;
    value_writer *values;
    h5q_heap *heap;
    h5q_map shown;  /* a set of objects */
    bit_field bits; /* of the DATA block that is being printed */
    unsigned external_depth;
    const reference_chain *chain;
    speculative_text *ahead; /* NULL unless the output is speculative */
    bool met_committed_type; /* as the type of a dataset */
} ddl;

/* printer.c: the printer and its lines. */
void ddl_start(ddl *d, const ddl_settings *settings, h5q_file *file, reporter *r, const ddl_streams *streams);
void ddl_finish(ddl *d);

static inline h5q_textbuf *ddl_text(const ddl *d) {
    return &d->streams->ddl->buffer;
}

static inline void ddl_add(const ddl *d, const char *words) {
    h5q_text_add(ddl_text(d), words);
}

static inline void ddl_line(const ddl *d, const char *words) {
    h5q_text_new_line(ddl_text(d), d->indent);
    ddl_add(d, words);
}

/* Append a name from the file, as it is or in quotes. */
void ddl_name(const ddl *d, const char *name);
void ddl_quoted(const ddl *d, const char *name);
/* A line `KEYWORD "name"`. */
void ddl_named(const ddl *d, const char *keyword, const char *name);
/* End the line with a brace and indent; and the reverse. */
void ddl_open(ddl *d);
void ddl_close(ddl *d);
/* Move the rest of the line, from `start` in the text, to a new line if it is too wide. */
void ddl_wrap(const ddl *d, size_t start);
void ddl_warn(const ddl *d, const char *path, const char *message);
void ddl_numbers(const ddl *d, const uint64_t *numbers, unsigned count, const char *separator);

/* order.c: what every walk over the file needs. */
/* A walk in the order of -q and -z that reports its faults. */
h5q_walker ddl_walker(ddl *d, h5q_enter_fn *enter);
/* Losses are reported, and NULL means that all is lost. Take the entries by ddl_sorted_index. */
h5q_list *ddl_list_attributes(const ddl *d, const h5q_object *owner, const char *path);
size_t ddl_sorted_index(const ddl *d, const h5q_list *attributes, size_t position);
/* h5dump starts with the committed types that datasets use but no link leads to. Only a pass over all headers
 * finds them, and most files have no committed type at all, so their place is left as a gap. `print` gets
 * `d`. */
void ddl_defer_unnamed_types(ddl *d, void (*print)(void *d));
/* Each visit of the walk over the file goes to the first, and the second follows the walk. */
void ddl_note_type(ddl *d, const h5q_info *object);
void ddl_settle_unnamed_types(ddl *d);
/* False if the object was in the set already. */
bool add_object(h5q_map *set, const h5q_info *object);
/* Whether an object failed to open for a worse reason than a link that leads nowhere. */
bool is_damage(const h5q_error *error);

/* choices.c */
/* NULL after reporting why. */
h5q_object *ddl_open_path(const ddl *d, const char *path);
void ddl_whole_file(ddl *d);
void ddl_choice(ddl *d, const object_choice *choice);
/* The `path` is the owner's and then the attribute's name, in which a backslash protects a slash. */
void ddl_attribute_at(ddl *d, const char *path);
/* Append the last name in such a path, and return the length of what comes before it. */
size_t split_last_name(const char *path, h5q_textbuf *name);

/* search.c, contents.c and superblock.c: -N, -n and -B. */
void ddl_search(ddl *d, const char *wanted);
void ddl_contents(ddl *d);
void ddl_superblock(ddl *d);

/* objects.c. A `name` is what the block is headed with, and a `path` is for messages. */
/* An object and everything under it. */
void ddl_tree(ddl *d, const h5q_object *object, const char *path);
/* `part` may be NULL. */
void ddl_dataset(ddl *d, const h5q_object *dataset, const char *path, const subset *part);
void ddl_attribute(ddl *d, const h5q_object *attribute, const char *name, const char *path);
void ddl_unnamed_type(ddl *d, h5q_file *file, uint64_t address, const char *name);
/* A soft, external or user-defined link, without its target's contents. */
void ddl_link(ddl *d, const h5q_entry *link, const char *name);

/* speculative_output.c */
/* How a walk with these callbacks prints many small objects on all threads. False if `d` cannot. */
bool ddl_speculation(const ddl *d, h5q_enter_fn *enter, h5q_leave_fn *leave, h5q_speculation *speculation);
/* Whether all that `d` prints is text for one stream, and is not speculative itself. */
bool may_speculate(const ddl *d);
/* A printer that goes on where `d` stands, but into memory. */
ddl *new_speculative_printer(const ddl *d);
void free_speculative_printer(ddl *d);

/* types.c */
void ddl_type(ddl *d, const h5q_type *type);
/* The DATATYPE and DATASPACE lines of a dataset or an attribute. */
void ddl_type_and_shape(ddl *d, const h5q_object *array);
/* The same inside the block of a reference. */
void ddl_target_type_and_shape(ddl *d, const h5q_object *array);

/* properties.c: what -p adds to a dataset. */
void ddl_properties(ddl *d, const h5q_object *dataset, const char *path);

/* subsets.c */
/* A dataset's DATA blocks, as -M and a complete subset, which may be NULL, shape them. */
void ddl_dataset_values(ddl *d, const h5q_object *dataset, const subset *complete, const char *path);

/* interleaved.c */
bool has_outer_blocks(const h5q_range *selection, unsigned rank);
void ddl_interleaved_values(ddl *d, value_job job, loss_log *log);

/* data.c */
void ddl_empty_data(const ddl *d);
/* One DATA block. */
void ddl_data(ddl *d, const h5q_object *array, const h5q_range *selection, const char *path);
/* The values inside a DATA block, as text or binary. This sets the job's style and `lose`. Returns false if
 * the output had to stop. */
bool ddl_values(ddl *d, value_job job, loss_log *log);
output *ddl_value_stream(const ddl *d, const h5q_object *array);

/* references.c */
void ddl_references(ddl *d, const h5q_object *array, loss_log *log);
bool ddl_nested_reference(void *context, printer *p, h5q_reference_form form, const h5q_reference *reference);

/* regions.c */
/* A point, or a block as its two corners. */
void append_region_item(h5q_textbuf *out, const h5q_region *region, uint64_t index);
void ddl_region(ddl *d, const h5q_region *region);
void ddl_mapping_selection(ddl *d, const h5q_region *region);

#endif
