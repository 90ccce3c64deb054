/* What the parts of the XML writer share. As in DDL, a line starts with its newline. h5dump's spacing and
 * indentation are irregular, and we copy them, which is why ours look odd. */
#ifndef H5Q_CLI_DDL_XML_WRITER_H
#define H5Q_CLI_DDL_XML_WRITER_H

#include "cli/ddl/data/value_writer.h"
#include "cli/ddl/references.h"
#include "cli/ddl/settings.h"
#include "cli/text/report.h"
#include "core/base/map.h"

typedef struct {
    const ddl_settings *settings;
    h5q_file *file;
    reporter *reporter;
    output *out;
    const char *prefix; /* of every tag */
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

/* writer.c: lines and tags. */
static inline h5q_textbuf *xml_text(const xml *x) {
    return &x->out->buffer;
}

static inline void xml_add(const xml *x, const char *markup) {
    h5q_text_add(xml_text(x), markup);
}

void xml_line(const xml *x, const char *markup);
/* A line that starts a tag. Add its attributes, then xml_enter or the end of an empty element. */
void xml_tag(const xml *x, const char *name);
void xml_attribute(const xml *x, const char *key, const char *value);
void xml_number(const xml *x, const char *key, uint64_t value);
/* The value of an attribute alone. */
void xml_quoted(const xml *x, const char *bytes, size_t size);
/* An attribute that identifies an object. */
void xml_id(const xml *x, const char *key, uint64_t id);
/* The H5Path attribute of the object at `address`. */
void xml_first_path(const xml *x, uint64_t address);
/* End the tag and indent. */
void xml_enter(xml *x);
/* The start tag of an element with no attributes; and the end tag of any. */
void xml_open(xml *x, const char *name);
void xml_close(xml *x, const char *name);
/* The same for an element whose content is not indented. */
void xml_open_flush(const xml *x, const char *name);
void xml_close_flush(const xml *x, const char *name);
/* h5dump tries to wrap a text that does not fit the width, which leaves a blank line before it. The text is
 * what `t` holds from `start`. */
void xml_wrap(const xml *x, h5q_textbuf *t, size_t start);
/* Set a map's entry for an address. */
void xml_remember(h5q_map *map, uint64_t address, uint64_t value);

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
