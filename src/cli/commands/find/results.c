/* A line for each object that is found: cells with tabs between them, or an item of a JSON array. */
#include "cli/commands/find/search.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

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
        h5q_json members = {.out = t, .needs_comma = t->size > 0};
        h5q_text_add(h5q_json_value(&members, name), value ? value : "null");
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
        h5q_append_brief_type(t, info->type);
        h5q_text_char(t, '\t');
        h5q_append_shape_summary(t, info->shape);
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

static void write_json(search *s, const h5q_visit *v, const h5q_info *info) {
    h5q_json *j = &s->json;
    h5q_json_break_line(j);
    h5q_json_open(j, NULL, '{');
    h5q_json_string(j, "file", s->reporter->file);
    h5q_json_string(j, "path", v->escaped_path);
    h5q_json_string(j, "kind", kind_of(v, info));
    if (info && info->type) {
        h5q_textbuf *summary = s->printer.out;
        summary->size = 0;
        h5q_append_type_summary(summary, info->type);
        h5q_json_string(j, "type", h5q_text_string(summary));
    }
    if (info && info->shape) h5q_json_shape(j, "shape", info->shape);
    if (!info && v->link->link == H5Q_EXTERNAL_LINK) h5q_json_string(j, "target_file", v->link->target_file);
    if (!info && v->link->link != H5Q_USER_LINK) h5q_json_string(j, "target", v->link->target);
    if (s->matched.size) {
        h5q_json_open(j, "attributes", '{');
        h5q_text_join(j->out, &s->matched);
        h5q_json_close(j, '}');
    }
    h5q_json_close(j, '}');
}

void begin_results(search *s) {
    s->json = (h5q_json){.out = &s->out.buffer};
    if (s->settings->json) h5q_json_open(&s->json, NULL, '[');
}

void print_result(search *s, const h5q_visit *v, const h5q_info *info) {
    if (s->settings->json)
        write_json(s, v, info);
    else
        append_cells(&s->out.buffer, s, v, info);
    s->is_terminal ? output_flush(&s->out) : output_poll(&s->out);
}

void end_results(search *s) {
    if (!s->settings->json) return;
    h5q_json_break_line(&s->json);
    h5q_json_close(&s->json, ']');
    h5q_text_char(&s->out.buffer, '\n');
}
