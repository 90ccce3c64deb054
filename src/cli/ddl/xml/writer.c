#include "cli/ddl/xml/writer.h"

#include "cli/ddl/xml/escape.h"
#include "cli/text/memory.h"

void xml_line(const xml *x, const char *markup) {
    h5q_text_char(xml_text(x), '\n');
    h5q_text_spaces(xml_text(x), x->indent);
    xml_add(x, markup);
}

void xml_tag(const xml *x, const char *name) {
    xml_line(x, "<");
    xml_add(x, x->prefix);
    xml_add(x, name);
}

static void start_attribute(const xml *x, const char *key) {
    xml_add(x, " ");
    xml_add(x, key);
    xml_add(x, "=");
}

void xml_quoted(const xml *x, const char *bytes, size_t size) {
    xml_add(x, "\"");
    append_xml(xml_text(x), bytes, size, XML_IN_ATTRIBUTE, x->style.strings);
    xml_add(x, "\"");
}

void xml_attribute(const xml *x, const char *key, const char *value) {
    start_attribute(x, key);
    xml_quoted(x, value, strlen(value));
}

void xml_number(const xml *x, const char *key, uint64_t value) {
    start_attribute(x, key);
    xml_add(x, "\"");
    h5q_text_unsigned(xml_text(x), value);
    xml_add(x, "\"");
}

void xml_id(const xml *x, const char *key, uint64_t id) {
    start_attribute(x, key);
    xml_add(x, "\"xid_");
    h5q_text_unsigned(xml_text(x), id);
    xml_add(x, "\"");
}

void xml_first_path(const xml *x, uint64_t address) {
    h5q_textbuf path = {0};
    h5q_append_indexed_path(&path, xml_paths(x), address);
    xml_attribute(x, "H5Path", h5q_text_string(&path));
    h5q_text_free(&path);
}

void xml_enter(xml *x) {
    xml_add(x, ">");
    x->indent += INDENT_STEP;
}

void xml_open(xml *x, const char *name) {
    xml_tag(x, name);
    xml_enter(x);
}

void xml_close(xml *x, const char *name) {
    x->indent -= INDENT_STEP;
    xml_close_flush(x, name);
}

void xml_open_flush(const xml *x, const char *name) {
    xml_tag(x, name);
    xml_add(x, ">");
}

void xml_close_flush(const xml *x, const char *name) {
    xml_line(x, "</");
    xml_add(x, x->prefix);
    xml_add(x, name);
    xml_add(x, ">");
    output_poll(x->out);
}

void xml_wrap(const xml *x, h5q_textbuf *t, size_t start) {
    size_t size = t->size - start, shift = 1 + x->indent;
    if (x->indent + size < (x->settings->one_value_a_line ? GREATEST_WIDTH : x->settings->width)) return;
    h5q_text_spaces(t, shift);
    memmove(t->data + start + shift, t->data + start, size);
    memset(t->data + start, ' ', shift);
    t->data[start] = '\n';
}

void xml_remember(h5q_map *map, uint64_t address, uint64_t value) {
    h5q_error error;
    if (!h5q_map_put(map, 0, address, value, h5q_clear(&error))) out_of_memory();
}
