/* What the parts of the XML writer share. As in DDL, a line starts with its newline. h5dump's spacing and
 * indentation are irregular, and we copy them, which is why ours look odd. */
#ifndef H5Q_CLI_DDL_XML_WRITER_H
#define H5Q_CLI_DDL_XML_WRITER_H

#include "cli/ddl/data/value_writer.h"
#include "cli/ddl/references.h"
#include "cli/ddl/settings.h"
#include "cli/ddl/xml/escape.h"
#include "cli/text/memory.h"
#include "cli/text/speculative_text.h"
#include "core/model/walk.h"
#include "toolkit/text/number/integer.h"

typedef struct {
    const ddl_settings *settings;
    h5q_file *file;
    reporter *reporter;
    output *out;
    speculative_text *ahead; /* NULL unless the output is speculative */
    const char *prefix;      /* of every tag */
    size_t prefix_length;
    unsigned indent;

    value_style style;
    value_writer *values;

    h5q_map shown;       /* the addresses of the objects printed so far */
    h5q_map type_users;  /* from an unnamed committed type to the first dataset that has it */
    uint64_t *ancestors; /* the address of each open group, by depth */
    size_t ancestor_capacity;
    uint64_t repeats;          /* second names of groups and datasets so far */
    uint64_t spare_id;         /* the last identifier that was made up for something without an address */
    _Atomic bool met_dangling; /* a reference in the current array names no object of the document */
} xml;

static inline const h5q_path_index *xml_paths(const xml *x) {
    return paths_in_document(x->settings, x->file);
}

/* Call this before what depends on all that came before: a made-up identifier, or a committed type. Such
 * things depend on the unnamed types too, whose place has been left as a gap. False if the output is
 * speculative, and so of no use. */
static inline bool xml_take_turn(const xml *x) {
    output_fill_gap(x->out);
    return has_turn(x->ahead);
}

/* xml.c: the writer. */
void xml_start(xml *x, const ddl_settings *settings, h5q_file *file, reporter *r, output *out);
void xml_finish(xml *x);

/* speculative_output.c: how a walk with these callbacks prints many small objects on all threads. */
h5q_speculation xml_speculation(h5q_enter_fn *enter, h5q_leave_fn *leave);

/* writer.c: lines and tags. Most markup is literal, and these are inline so that its length is a constant. */
static inline h5q_textbuf *xml_text(const xml *x) {
    return &x->out->buffer;
}

static inline void xml_add(const xml *x, const char *markup) {
    h5q_text_add(xml_text(x), markup);
}

/* A line that starts with "<" or "</", and the prefix of every tag. */
void xml_bracket(const xml *x, bool is_end_tag);
/* The value of an attribute alone. */
void xml_quoted(const xml *x, const char *bytes, size_t size);

static inline void xml_line(const xml *x, const char *markup) {
    h5q_text_new_line(xml_text(x), x->indent);
    xml_add(x, markup);
}

/* A line that starts a tag. Add its attributes, then xml_enter or the end of an empty element. */
static inline void xml_tag(const xml *x, const char *name) {
    xml_bracket(x, false);
    xml_add(x, name);
}

/* The start of an attribute, up to its value. There is room for a number after it. */
static inline char *xml_key(const xml *x, const char *key) {
    size_t length = strlen(key);
    char *out = must_reserve(xml_text(x), length + sizeof " =\"\"" + INTEGER_ROOM);
    out[0] = ' ';
    memcpy(out + 1, key, length); // NOLINT(bugprone-not-null-terminated-result)
    out[length + 1] = '=';
    return out + length + 2;
}

static inline void xml_attribute(const xml *x, const char *key, const char *value) {
    h5q_text_commit(xml_text(x), xml_key(x, key));
    xml_quoted(x, value, strlen(value));
}

static inline void xml_number(const xml *x, const char *key, uint64_t value) {
    char *out = xml_key(x, key);
    *out = '"';
    out = put_unsigned(out + 1, value);
    *out = '"';
    h5q_text_commit(xml_text(x), out + 1);
}

/* End the tag and indent. */
static inline void xml_enter(xml *x) {
    h5q_text_char(xml_text(x), '>');
    x->indent += INDENT_STEP;
}

/* The start tag of an element with no attributes and no indented content; and the end tag of any such. */
static inline void xml_open_flush(const xml *x, const char *name) {
    xml_tag(x, name);
    h5q_text_char(xml_text(x), '>');
}

static inline void xml_close_flush(const xml *x, const char *name) {
    xml_bracket(x, true);
    xml_add(x, name);
    h5q_text_char(xml_text(x), '>');
}

/* The same for an element whose content is indented. */
static inline void xml_open(xml *x, const char *name) {
    xml_tag(x, name);
    xml_enter(x);
}

static inline void xml_close(xml *x, const char *name) {
    x->indent -= INDENT_STEP;
    xml_close_flush(x, name);
}

/* An attribute that identifies an object. */
void xml_id(const xml *x, const char *key, uint64_t id);
/* The H5Path attribute of the object at `address`. */
void xml_first_path(const xml *x, uint64_t address);
/* h5dump tries to wrap a text that does not fit the width, which leaves a blank line before it. The text is
 * what `t` holds from `start`. */
void xml_wrap(const xml *x, h5q_textbuf *t, size_t start);

/* objects.c: the root group and everything under it. */
void xml_tree(xml *x, const h5q_object *root);

/* types.c */
void xml_type(xml *x, const h5q_type *type);
/* The dataspace and the datatype of a dataset or an attribute. */
void xml_shape_and_type(xml *x, const h5q_info *array);

/* properties.c: a dataset's layout, filters and fill value. */
void xml_properties(xml *x, const h5q_object *dataset, const char *path);

/* data.c: the Data element of a dataset or an attribute. */
void xml_data(xml *x, const h5q_object *array, const char *path);

/* value_lines.c: the text inside a DataFromFile element. */
void xml_values(xml *x, const h5q_object *array, const char *path);
/* One stored element of `array`, on the current line. */
void xml_value(xml *x, const h5q_object *array, const void *element, const char *path);
bool xml_nested_reference(void *context, printer *p, h5q_reference_form form, const h5q_reference *reference);

#endif
