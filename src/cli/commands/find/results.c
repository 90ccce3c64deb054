/* A line for each object that is found: cells with tabs between them, or an item of a JSON array. */
#include "cli/commands/find/search.h"
#include "cli/report/type_summary.h"
#include "cli/text/escape.h"
#include "cli/text/json/string.h"

static const char *kind_of(const h5q_visit *v, const h5q_info *info) {
    static const char *const objects[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    static const char *const links[] = {
        [H5Q_SOFT_LINK] = "soft_link", [H5Q_EXTERNAL_LINK] = "external_link", [H5Q_USER_LINK] = "user_link"};
    return info ? objects[info->kind] : links[v->link->link];
}

void note_matched_attribute(search *s, const char *name, const char *value) {
    text *t = &s->matched;
    if (s->settings->json) {
        if (t->size) text_char(t, ',');
        append_json_string(t, name);
        text_printf(t, ":%s", value ? value : "null");
    } else {
        text_add(t, "\t@");
        append_printable(t, name);
        text_add(t, value ? "=" : " (lost)");
        if (value) append_printable(t, value);
    }
}

static void append_cells(text *t, const search *s, const h5q_visit *v, const h5q_info *info) {
    if (s->names_files) {
        append_printable(t, s->reporter->file);
        text_char(t, ':');
    }
    append_printable(t, v->escaped_path);
    text_char(t, '\t');
    if (info && info->kind == H5Q_DATASET) {
        append_brief_type(t, info->type);
        text_char(t, '\t');
        append_shape_summary(t, info->shape);
    } else {
        text_add(t, kind_of(v, info));
    }
    if (!info && v->link->link != H5Q_USER_LINK) {
        text_char(t, '\t');
        if (v->link->link == H5Q_EXTERNAL_LINK) {
            append_printable(t, v->link->target_file);
            text_char(t, ':');
        }
        append_printable(t, v->link->target);
    }
    text_append(t, s->matched.data, s->matched.size);
    text_char(t, '\n');
}

static void append_field(text *t, const char *key, const char *value) {
    text_printf(t, ",\"%s\":", key);
    append_json_string(t, value);
}

static void append_json_shape(text *t, const h5q_shape *shape) {
    text_add(t, shape->is_null ? ",\"shape\":null" : ",\"shape\":[");
    for (unsigned d = 0; d < shape->rank; d++) {
        if (d) text_char(t, ',');
        text_unsigned(t, shape->dims[d]);
    }
    if (!shape->is_null) text_char(t, ']');
}

static void append_json(text *t, const search *s, const h5q_visit *v, const h5q_info *info) {
    text_add(t, s->found ? ",\n{\"file\":" : "\n{\"file\":");
    append_json_string(t, s->reporter->file);
    append_field(t, "path", v->escaped_path);
    append_field(t, "kind", kind_of(v, info));
    if (info && info->type) {
        text *summary = s->printer.out;
        summary->size = 0;
        append_type_summary(summary, info->type);
        append_field(t, "type", text_string(summary));
    }
    if (info && info->shape) append_json_shape(t, info->shape);
    if (!info && v->link->link == H5Q_EXTERNAL_LINK) append_field(t, "target_file", v->link->target_file);
    if (!info && v->link->link != H5Q_USER_LINK) append_field(t, "target", v->link->target);
    if (s->matched.size) {
        text_add(t, ",\"attributes\":{");
        text_append(t, s->matched.data, s->matched.size);
        text_char(t, '}');
    }
    text_char(t, '}');
}

void begin_results(search *s) {
    if (s->settings->json) text_char(&s->out.buffer, '[');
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
    if (s->settings->json) text_add(&s->out.buffer, "\n]\n");
}
