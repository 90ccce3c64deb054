#include "cli/ddl/xml/writer.h"

void xml_bracket(const xml *x, bool is_end_tag) {
    h5q_textbuf *t = xml_text(x);
    h5q_text_new_line(t, x->indent);
    char *out = must_reserve(t, sizeof "</" + x->prefix_length);
    out[0] = '<';
    out[1] = '/';
    out += 1 + is_end_tag;
    for (size_t i = 0; i < x->prefix_length; i++) *out++ = x->prefix[i];
    h5q_text_commit(t, out);
}

void xml_quoted(const xml *x, const char *bytes, size_t size) {
    h5q_text_char(xml_text(x), '"');
    append_xml(xml_text(x), bytes, size, XML_IN_ATTRIBUTE, x->style.strings);
    h5q_text_char(xml_text(x), '"');
}

void xml_id(const xml *x, const char *key, uint64_t id) {
    h5q_text_commit(xml_text(x), xml_key(x, key));
    xml_add(x, "\"xid_");
    h5q_text_unsigned(xml_text(x), id);
    h5q_text_char(xml_text(x), '"');
}

void xml_first_path(const xml *x, uint64_t address) {
    h5q_textbuf path = {0};
    h5q_append_indexed_path(&path, xml_paths(x), address);
    xml_attribute(x, "H5Path", h5q_text_string(&path));
    h5q_text_free(&path);
}

void xml_wrap(const xml *x, h5q_textbuf *t, size_t start) {
    size_t size = t->size - start, shift = 1 + x->indent;
    if (x->indent + size < (x->settings->one_value_a_line ? GREATEST_WIDTH : x->settings->width)) return;
    h5q_text_spaces(t, shift);
    memmove(t->data + start + shift, t->data + start, size);
    memset(t->data + start, ' ', shift);
    t->data[start] = '\n';
}
