#include "cli/commands/diff/findings.h"

#include "core/base/checked.h"
#include "core/select/ordinal.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <inttypes.h>

/* Of a long string, people see this many bytes, starting a little before the first that differs. */
enum { EXCERPT_BYTES = 48, EXCERPT_LEAD = 16 };

static const colour side_colours[2] = {RED, GREEN};

void append_subject(h5q_textbuf *t, const subject *s, int side) {
    h5q_text_add(t, s->paths[side]);
    if (s->attribute) h5q_text_printf(t, "@%s", s->attribute);
}

void append_located_subject(h5q_textbuf *t, const findings *f, const subject *s, int side) {
    if (f->file_in_folder) h5q_text_printf(t, "%s:", f->file_in_folder);
    append_subject(t, s, side);
}

/* Floats of two types both take the finer one's digits, or 0.1 would be said to differ from 0.1. */
static void append_sample(h5q_textbuf *t, const place *p, int side, bool as_json) {
    const sample *s = &p->samples[side];
    if (!s->number) {
        h5q_append_json_bytes(t, s->bytes.data, s->bytes.size);
        return;
    }
    const h5q_type *other = p->samples[!side].number;
    const h5q_type *finer = other && other->mantissa_bits > s->number->mantissa_bits &&
                                    other->exponent_bits >= s->number->exponent_bits
                                ? other
                                : s->number;
    number_batch n;
    h5q_load_batch(s->number, (const uint8_t *)s->bytes.data, 0, 1, &n);
    switch (h5q_batch_native(s->number)) {
    case H5Q_INT64: h5q_text_printf(t, "%" PRId64, n.signed_[0]); break;
    case H5Q_UINT64: h5q_text_unsigned(t, n.unsigned_[0]); break;
    case H5Q_FLOAT32: h5q_append_real(t, n.single[0], finer, as_json); break;
    case H5Q_FLOAT64: h5q_append_real(t, n.twice[0], finer, as_json); break;
    default: h5q_append_real(t, n.extended[0], finer, as_json);
    }
}

static void append_list(h5q_textbuf *t, const uint64_t *numbers, unsigned count) {
    h5q_text_char(t, '[');
    for (unsigned i = 0; i < count; i++) h5q_text_printf(t, "%s%" PRIu64, i ? "," : "", numbers[i]);
    h5q_text_char(t, ']');
}

static void append_index(h5q_textbuf *t, const h5q_shape *shape, uint64_t ordinal) {
    uint64_t index[H5Q_MAX_RANK];
    h5q_coordinates_in(shape->dims, shape->rank, ordinal, index);
    append_list(t, index, shape->rank);
}

/* ---- JSON ---- */

/* `value` may be NULL. */
static void append_field(h5q_textbuf *t, const char *name, const char *value) {
    h5q_text_printf(t, ",\"%s\":", name);
    value ? h5q_append_json_string(t, value) : h5q_text_add(t, "null");
}

static void append_sides(h5q_textbuf *t, const char *const values[2]) {
    append_field(t, "a", values[0]);
    append_field(t, "b", values[1]);
}

static h5q_textbuf *begin_record(findings *f, const subject *s, const char *what) {
    h5q_textbuf *t = &f->out.buffer;
    h5q_text_printf(t, "%s\n{\"what\":\"%s\"", f->count ? "," : "", what);
    if (f->file_in_folder) append_field(t, "file", f->file_in_folder);
    append_field(t, "path", s->paths[0]);
    append_field(t, "path_in_b", s->paths[1]);
    append_field(t, "attribute", s->attribute);
    return t;
}

static void append_json_place(h5q_textbuf *t, const h5q_shape *shape, const place *p) {
    h5q_text_add(t, "{\"index\":");
    append_index(t, shape, p->ordinal);
    h5q_text_add(t, ",\"within\":");
    h5q_append_json_bytes(t, p->within.data, p->within.size);
    for (int side = 0; side < 2; side++) {
        h5q_text_add(t, side ? ",\"b\":" : ",\"a\":");
        append_sample(t, p, side, true);
    }
    h5q_text_char(t, '}');
}

static void append_json_values(h5q_textbuf *t, const h5q_shape *shape, const value_differences *d) {
    h5q_text_printf(t, ",\"count\":%" PRIu64 ",\"compared\":%" PRIu64 ",\"not_finite\":%" PRIu64,
                    d->differing, d->compared, d->distance.not_finite);
    h5q_text_add(t, ",\"max_abs\":");
    d->distance.is_measured ? h5q_append_real(t, d->distance.absolute, NULL, true) : h5q_text_add(t, "null");
    h5q_text_add(t, ",\"max_rel\":");
    d->distance.is_measured ? h5q_append_real(t, d->distance.relative, NULL, true) : h5q_text_add(t, "null");
    h5q_text_add(t, ",\"first\":[");
    for (size_t i = 0; i < d->place_count; i++) {
        if (i) h5q_text_char(t, ',');
        append_json_place(t, shape, &d->places[i]);
    }
    h5q_text_add(t, "],\"largest\":");
    d->distance.is_measured ? append_json_place(t, shape, &d->largest) : h5q_text_add(t, "null");
}

/* ---- For people ---- */

static h5q_textbuf *begin_line(findings *f, const subject *s, int side) {
    h5q_textbuf name = {0};
    append_located_subject(&name, f, s, side);
    append_coloured(&f->out.buffer, &f->terminal, BOLD, h5q_text_string(&name));
    h5q_text_add(&f->out.buffer, ": ");
    h5q_text_free(&name);
    return &f->out.buffer;
}

static void append_change(findings *f, const char *const values[2]) {
    h5q_textbuf *t = &f->out.buffer;
    for (int side = 0; side < 2 && values[0] && values[1]; side++) {
        if (side) h5q_text_add(t, " -> ");
        append_coloured(t, &f->terminal, side_colours[side], values[side]);
    }
    if (values[0] && values[1]) return;
    int side = !values[0];
    h5q_append_printable(t, values[side]);
    h5q_text_add(t, " only in ");
    append_coloured(t, &f->terminal, side_colours[side], f->files[side]);
}

/* Takes over `values`. */
static void append_text_change(findings *f, h5q_textbuf values[2]) {
    append_change(f, (const char *[]){h5q_text_string(&values[0]), h5q_text_string(&values[1])});
    for (int side = 0; side < 2; side++) h5q_text_free(&values[side]);
}

static size_t character_start(const h5q_textbuf *string, size_t at) {
    for (int back = 0; back < 3 && at && at < string->size && (string->data[at] & 0xc0) == 0x80; back++) at--;
    return at;
}

static void append_excerpt(h5q_textbuf *t, const h5q_textbuf *string, const h5q_textbuf *other) {
    size_t start = 0;
    if (h5q_max(string->size, other->size) > EXCERPT_BYTES)
        while (start < h5q_min(string->size, other->size) && string->data[start] == other->data[start])
            start++;
    start = character_start(string, start > EXCERPT_LEAD ? start - EXCERPT_LEAD : 0);
    size_t end = character_start(string, h5q_min(start + EXCERPT_BYTES, string->size));
    if (start) h5q_text_add(t, "...");
    h5q_append_json_bytes(t, string->size ? string->data + start : "", end - start);
    if (end < string->size) h5q_text_add(t, "...");
}

static void append_place(findings *f, const h5q_shape *shape, const place *p) {
    h5q_textbuf where = {0}, values[2] = {{0}};
    if (shape->rank) append_index(&where, shape, p->ordinal);
    h5q_text_append(&where, p->within.data, p->within.size);
    if (where.size) h5q_text_add(&where, ": ");
    h5q_append_printable(&f->out.buffer, h5q_text_string(&where));
    h5q_text_free(&where);
    for (int side = 0; side < 2; side++)
        if (p->samples[side].number)
            append_sample(&values[side], p, side, false);
        else
            append_excerpt(&values[side], &p->samples[side].bytes, &p->samples[!side].bytes);
    append_text_change(f, values);
}

static void append_values(findings *f, const h5q_shape *shape, const value_differences *d) {
    h5q_textbuf *t = &f->out.buffer;
    if (shape->elements == 1 && !d->places->within.size) {
        append_place(f, &(h5q_shape){0}, d->places);
        return;
    }
    h5q_text_printf(t, "%" PRIu64 " of %" PRIu64 " value%s differ%s", d->differing, d->compared,
                    d->compared == 1 ? "" : "s", d->differing == 1 ? "s" : "");
    if (d->compared < shape->elements)
        h5q_text_printf(t, " (%" PRIu64 " more unreadable)", shape->elements - d->compared);
    if (d->distance.is_measured) {
        h5q_text_add(t, "\n  largest difference ");
        h5q_append_real(t, d->distance.absolute, NULL, false);
        h5q_text_add(t, ", relative ");
        h5q_append_real(t, d->distance.relative, NULL, false);
        h5q_text_add(t, "\n    at ");
        append_place(f, shape, &d->largest);
    }
    if (d->distance.not_finite)
        h5q_text_printf(t, "\n  %" PRIu64 " with NaN or infinity", d->distance.not_finite);
    for (size_t i = 0; i < d->place_count; i++) {
        h5q_text_add(t, "\n  ");
        append_place(f, shape, &d->places[i]);
    }
    if (d->differing > d->place_count) h5q_text_add(t, "\n  ...");
}

/* ---- Either ---- */

static void end_finding(findings *f) {
    h5q_text_char(&f->out.buffer, f->json ? '}' : '\n');
    f->count++;
    f->terminal.is_terminal ? output_flush(&f->out) : output_poll(&f->out);
}

void begin_findings(findings *f) {
    if (f->json && !f->is_begun) h5q_text_add(&f->out.buffer, "{\"differences\":[");
    f->is_begun = true;
}

void end_findings(findings *f, bool is_complete) {
    if (f->json && f->is_begun)
        h5q_text_printf(&f->out.buffer, "\n],\"complete\":%s,\"equal\":%s}\n", is_complete ? "true" : "false",
                        is_complete && !f->count ? "true" : "false");
}

void print_file_difference(findings *f, const char *const folders[2], const char *const kinds[2]) {
    if (f->json) {
        append_sides(begin_record(f, &(subject){0}, "file"), kinds);
    } else {
        for (int side = 0; side < 2; side++) f->files[side] = folders[side];
        append_coloured(&f->out.buffer, &f->terminal, BOLD, f->file_in_folder);
        h5q_text_add(&f->out.buffer, ": ");
        append_change(f, kinds);
    }
    end_finding(f);
}

void print_object_difference(findings *f, const subject *s, const char *const kinds[2]) {
    if (f->json) {
        append_sides(begin_record(f, s, "object"), kinds);
    } else {
        begin_line(f, s, !kinds[0]);
        append_change(f, kinds);
    }
    end_finding(f);
}

void print_type_difference(findings *f, const subject *s, const char *member, const char *const types[2]) {
    if (f->json) {
        append_field(begin_record(f, s, "type"), "member", *member ? member : NULL);
        append_sides(&f->out.buffer, types);
    } else {
        h5q_textbuf *t = begin_line(f, s, 0);
        h5q_text_add(t, *member ? "member " : "type");
        h5q_append_printable(t, member);
        h5q_text_add(t, *member ? ": " : " ");
        append_change(f, types);
    }
    end_finding(f);
}

void print_shape_difference(findings *f, const subject *s, const h5q_shape *const shapes[2]) {
    if (f->json) {
        h5q_textbuf *t = begin_record(f, s, "shape");
        for (int side = 0; side < 2; side++) {
            h5q_text_add(t, side ? ",\"b\":" : ",\"a\":");
            shapes[side]->is_null ? h5q_text_add(t, "null")
                                  : append_list(t, shapes[side]->dims, shapes[side]->rank);
        }
    } else {
        h5q_textbuf summaries[2] = {{0}};
        for (int side = 0; side < 2; side++) h5q_append_shape_summary(&summaries[side], shapes[side]);
        h5q_text_add(begin_line(f, s, 0), "shape ");
        append_text_change(f, summaries);
    }
    end_finding(f);
}

void print_value_differences(findings *f, const subject *s, const h5q_shape *shape,
                             const value_differences *d) {
    if (f->json) {
        append_json_values(begin_record(f, s, "values"), shape, d);
    } else {
        begin_line(f, s, 0);
        append_values(f, shape, d);
    }
    end_finding(f);
}
