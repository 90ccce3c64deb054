/* A line for each object that is found: cells with tabs between them, or an item of a JSON array. */
#include "cli/commands/find/search.h"
#include "cli/report/type_summary.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/printable.h"

static const char *kind_of(const h5q_visit *v, const h5q_info *info) {
    static const char *const objects[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    static const char *const links[] = {
        [H5Q_SOFT_LINK] = "soft_link", [H5Q_EXTERNAL_LINK] = "external_link", [H5Q_USER_LINK] = "user_link"};
    return info ? objects[info->kind] : links[v->link->link];
}

void note_matched_attribute(search *s, const char *name, const char *value) {
    h5q_textbuf *t = &s->matched;
    if (s->settings->json) {
        if (t->size) h5q_text_char(t, ',');
        h5q_append_json_string(t, name);
        h5q_text_printf(t, ":%s", value ? value : "null");
    } else {
        h5q_text_add(t, "\t@");
        h5q_append_printable(t, name);
        h5q_text_add(t, value ? "=" : " (lost)");
        if (value) h5q_append_printable(t, value);
    }
}

static void append_cells(h5q_textbuf *t, const search *s, const h5q_visit *v, const h5q_info *info) {
    if (s->names_files) {
        h5q_append_printable(t, s->reporter->file);
        h5q_text_char(t, ':');
    }
    h5q_append_printable(t, v->escaped_path);
    h5q_text_char(t, '\t');
    if (info && info->kind == H5Q_DATASET) {
        append_brief_type(t, info->type);
        h5q_text_char(t, '\t');
        append_shape_summary(t, info->shape);
    } else {
        h5q_text_add(t, kind_of(v, info));
    }
    if (!info && v->link->link != H5Q_USER_LINK) {
        h5q_text_char(t, '\t');
        if (v->link->link == H5Q_EXTERNAL_LINK) {
            h5q_append_printable(t, v->link->target_file);
            h5q_text_char(t, ':');
        }
        h5q_append_printable(t, v->link->target);
    }
    h5q_text_append(t, s->matched.data, s->matched.size);
    h5q_text_char(t, '\n');
}

static void append_field(h5q_textbuf *t, const char *key, const char *value) {
    h5q_text_printf(t, ",\"%s\":", key);
    h5q_append_json_string(t, value);
}

static void append_json_shape(h5q_textbuf *t, const h5q_shape *shape) {
    h5q_text_add(t, shape->is_null ? ",\"shape\":null" : ",\"shape\":[");
    for (unsigned d = 0; d < shape->rank; d++) {
        if (d) h5q_text_char(t, ',');
        h5q_text_unsigned(t, shape->dims[d]);
    }
    if (!shape->is_null) h5q_text_char(t, ']');
}

static void append_json(h5q_textbuf *t, const search *s, const h5q_visit *v, const h5q_info *info) {
    h5q_text_add(t, s->found ? ",\n{\"file\":" : "\n{\"file\":");
    h5q_append_json_string(t, s->reporter->file);
    append_field(t, "path", v->escaped_path);
    append_field(t, "kind", kind_of(v, info));
    if (info && info->type) {
        h5q_textbuf *summary = s->printer.out;
        summary->size = 0;
        append_type_summary(summary, info->type);
        append_field(t, "type", h5q_text_string(summary));
    }
    if (info && info->shape) append_json_shape(t, info->shape);
    if (!info && v->link->link == H5Q_EXTERNAL_LINK) append_field(t, "target_file", v->link->target_file);
    if (!info && v->link->link != H5Q_USER_LINK) append_field(t, "target", v->link->target);
    if (s->matched.size) {
        h5q_text_add(t, ",\"attributes\":{");
        h5q_text_append(t, s->matched.data, s->matched.size);
        h5q_text_char(t, '}');
    }
    h5q_text_char(t, '}');
}

void begin_results(search *s) {
    if (s->settings->json) h5q_text_char(&s->out.buffer, '[');
}

void print_result(search *s, const h5q_visit *v, const h5q_info *info) {
    if (s->settings->json)
        append_json(&s->out.buffer, s, v, info);
    else
        append_cells(&s->out.buffer, s, v, info);
    s->found++;
    s->is_terminal ? output_flush(&s->out) : output_poll(&s->out);
}

void end_results(search *s) {
    if (s->settings->json) h5q_text_add(&s->out.buffer, "\n]\n");
}
