/* The XML document: its prologue, namespace and outermost element. */
#include "cli/ddl/xml/xml.h"

#include "cli/ddl/xml/writer.h"

#include <ctype.h>
#include <stdlib.h>

static const char *tag_prefix(const ddl_settings *s) {
    if (s->xml_uses_dtd) return "";
    if (!s->xml_prefix) return "hdf5:";
    return strcmp(s->xml_prefix, ":") == 0 ? "" : s->xml_prefix;
}

static bool is_tag_prefix(const char *prefix) {
    if (!isalpha((unsigned char)prefix[0]) && prefix[0] != '_') return false;
    for (const char *c = prefix; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_-.", *c) && !(*c == ':' && !c[1])) return false;
    return true;
}

static bool is_uri(const char *uri) {
    for (const char *c = uri; *c; c++)
        if (*c == '"' || iscntrl((unsigned char)*c)) return false;
    return true;
}

const char *xml_naming_conflict(const ddl_settings *settings) {
    const char *prefix = tag_prefix(settings);
    if (prefix[0] && !is_tag_prefix(prefix))
        return "--xml-ns expects a name and a colon, such as hdf5:, or a colon alone";
    if (!settings->xml_schema) return NULL;
    if (prefix[0]) return "--xml-dtd cannot be used with a namespace: add --use-dtd or --xml-ns=:";
    return is_uri(settings->xml_schema) ? NULL
                                        : "--xml-dtd expects a URI, with no quote or control character";
}

static void print_schema_attributes(const xml *x) {
    const char *schema = x->settings->xml_schema;
    const xml_addresses *addresses = x->settings->spelling->xml;
    if (x->prefix[0])
        h5q_text_printf(xml_text(x), " xmlns:%.*s=\"%s\"", (int)strcspn(x->prefix, ":"), x->prefix,
                        addresses->namespace_name);
    xml_attribute(x, "xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance");
    if (x->prefix[0])
        xml_attribute(x, "xsi:schemaLocation", addresses->schema_location);
    else
        xml_attribute(x, "xsi:noNamespaceSchemaLocation", schema ? schema : addresses->schema);
}

static void print_prologue(const xml *x) {
    const ddl_settings *s = x->settings;
    xml_add(x, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    if (s->xml_uses_dtd)
        h5q_text_printf(xml_text(x), "\n<!DOCTYPE HDF5-File PUBLIC \"HDF5-File.dtd\" \"%s\">",
                        s->xml_schema ? s->xml_schema : s->spelling->xml->dtd);
    xml_tag(x, "HDF5-File");
    if (!s->xml_uses_dtd) print_schema_attributes(x);
    xml_add(x, ">");
}

static void print_document(xml *x) {
    print_prologue(x);
    h5q_error error;
    h5q_object *root = h5q_open_object(x->file, "/", &error);
    if (root)
        xml_tree(x, root);
    else
        report_error(x->reporter, "/", &error);
    h5q_close_object(root);
    h5q_text_printf(xml_text(x), "\n</%sHDF5-File>\n", x->prefix);
}

void xml_start(xml *x, const ddl_settings *settings, h5q_file *file, reporter *r, output *out) {
    *x = (xml){.settings = settings,
               .file = file,
               .reporter = r,
               .out = out,
               .prefix = tag_prefix(settings),
               .prefix_length = strlen(tag_prefix(settings)),
               .style = style_for(settings),
               .values = new_value_writer(file),
               .spare_id = UINT64_MAX};
    x->style.strings &= ~(escaping)ESCAPE_ALL; /* as in h5dump, -e has no effect */
    if (out->is_terminal) x->style.strings |= ESCAPE_CONTROLS;
    x->style.is_bare = true;
    x->style.append_reference = xml_nested_reference;
    x->style.context = x;
}

void xml_finish(xml *x) {
    free_value_writer(x->values);
    h5q_map_free(&x->shown);
    h5q_map_free(&x->type_users);
    free(x->ancestors);
}

void print_xml(const ddl_settings *settings, h5q_file *file, reporter *r, output *out) {
    xml x;
    xml_start(&x, settings, file, r, out);
    print_document(&x);
    xml_finish(&x);
}
