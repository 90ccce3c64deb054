#include "toolkit/compare/report.h"

#include "core/base/checked.h"
#include "toolkit/job/number_batch.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>
#include <math.h>

/* ---- JSON ---- */

static void write_mismatch(h5q_json *j, const char *key, const h5q_mismatch *m, unsigned rank) {
    h5q_json_open(j, key, '{');
    h5q_json_numbers(j, "index", m->index, rank);
    h5q_json_string(j, "within", m->within);
    for (int side = 0; side < 2; side++) {
        h5q_textbuf *t = h5q_json_value(j, side ? "b" : "a");
        if (!m->is_number[side])
            h5q_append_json_bytes(t, m->values[side].bytes, m->values[side].length);
        else if (isfinite(m->numbers[side]))
            h5q_text_add(t, m->values[side].bytes);
        else
            h5q_append_json_double(t, (double)m->numbers[side]);
    }
    h5q_json_close(j, '}');
}

static void write_values(h5q_json *j, const h5q_difference *d) {
    h5q_json_unsigned(j, "count", d->count);
    h5q_json_unsigned(j, "compared", d->compared);
    h5q_json_unsigned(j, "not_finite", d->not_finite);
    if (d->largest) {
        h5q_append_real(h5q_json_value(j, "max_abs"), d->max_abs, NULL, true);
        h5q_append_real(h5q_json_value(j, "max_rel"), d->max_rel, NULL, true);
    } else {
        h5q_json_null(j, "max_abs");
        h5q_json_null(j, "max_rel");
    }
    h5q_json_open(j, "first", '[');
    for (size_t i = 0; i < d->first_count; i++) write_mismatch(j, NULL, &d->first[i], d->shapes[0]->rank);
    h5q_json_close(j, ']');
    if (d->largest)
        write_mismatch(j, "largest", d->largest, d->shapes[0]->rank);
    else
        h5q_json_null(j, "largest");
}

static void start_document(h5q_json *j) {
    h5q_json_open(j, NULL, '{');
    h5q_json_open(j, "differences", '[');
}

void h5q_write_difference(h5q_json *j, const h5q_difference *d) {
    static const char *const kinds[] = {[H5Q_FILES_DIFFER] = "file",
                                        [H5Q_OBJECTS_DIFFER] = "object",
                                        [H5Q_TYPES_DIFFER] = "type",
                                        [H5Q_SHAPES_DIFFER] = "shape",
                                        [H5Q_VALUES_DIFFER] = "values"};
    if (!j->needs_comma) start_document(j);
    h5q_json_break_line(j);
    h5q_json_open(j, NULL, '{');
    h5q_json_string(j, "what", kinds[d->kind]);
    if (d->name_in_folder) h5q_json_string(j, "file", d->name_in_folder);
    h5q_json_string(j, "path", d->paths[0]);
    h5q_json_string(j, "path_in_b", d->paths[1]);
    h5q_json_string(j, "attribute", d->attribute);
    if (d->kind == H5Q_TYPES_DIFFER) h5q_json_string(j, "member", d->member);
    if (d->kind == H5Q_VALUES_DIFFER) {
        write_values(j, d);
    } else if (d->kind == H5Q_SHAPES_DIFFER) {
        h5q_json_shape(j, "a", d->shapes[0]);
        h5q_json_shape(j, "b", d->shapes[1]);
    } else {
        h5q_json_string(j, "a", d->sides[0]);
        h5q_json_string(j, "b", d->sides[1]);
    }
    h5q_json_close(j, '}');
}

void h5q_end_differences(h5q_json *j, bool is_complete) {
    bool has_differences = j->needs_comma;
    if (!has_differences) start_document(j);
    h5q_json_break_line(j);
    h5q_json_close(j, ']');
    h5q_json_bool(j, "complete", is_complete);
    h5q_json_bool(j, "equal", is_complete && !has_differences);
    h5q_json_close(j, '}');
    h5q_text_char(j->out, '\n');
}

/* ---- For people ---- */

/* Of a long string, people see this many bytes, starting a little before the first that differs. */
enum { EXCERPT_BYTES = 48, EXCERPT_LEAD = 16 };

static const colour side_colours[2] = {RED, GREEN};

static size_t character_start(h5q_text string, size_t at) {
    for (int back = 0; back < 3 && at && at < string.length && (string.bytes[at] & 0xc0) == 0x80; back++)
        at--;
    return at;
}

static void append_excerpt(h5q_textbuf *t, h5q_text string, h5q_text other) {
    size_t start = 0;
    if (h5q_max(string.length, other.length) > EXCERPT_BYTES)
        while (start < h5q_min(string.length, other.length) && string.bytes[start] == other.bytes[start])
            start++;
    start = character_start(string, start > EXCERPT_LEAD ? start - EXCERPT_LEAD : 0);
    size_t end = character_start(string, h5q_min(start + EXCERPT_BYTES, string.length));
    if (start) h5q_text_add(t, "...");
    h5q_append_json_bytes(t, string.bytes + start, end - start);
    if (end < string.length) h5q_text_add(t, "...");
}

/* Such as `[3,4].name: "old" -> "new"`. */
static void append_mismatch(h5q_textbuf *t, bool has_colour, const h5q_mismatch *m, unsigned rank) {
    if (rank) h5q_json_numbers(&(h5q_json){.out = t}, NULL, m->index, rank);
    h5q_append_printable(t, m->within);
    if (rank || *m->within) h5q_text_add(t, ": ");
    for (int side = 0; side < 2; side++) {
        if (side) h5q_text_add(t, " -> ");
        h5q_set_colour(t, has_colour, side_colours[side]);
        if (m->is_number[side])
            h5q_text_add(t, m->values[side].bytes);
        else
            append_excerpt(t, m->values[side], m->values[!side]);
        h5q_set_colour(t, has_colour, PLAIN);
    }
}

static void append_values(h5q_textbuf *t, bool has_colour, const h5q_difference *d) {
    const h5q_shape *shape = d->shapes[0];
    if (shape->elements == 1 && !*d->first->within) {
        append_mismatch(t, has_colour, d->first, 0);
        return;
    }
    h5q_text_printf(t, "%" PRIu64 " of %" PRIu64 " value%s differ%s", d->count, d->compared,
                    d->compared == 1 ? "" : "s", d->count == 1 ? "s" : "");
    if (d->compared < shape->elements)
        h5q_text_printf(t, " (%" PRIu64 " more unreadable)", shape->elements - d->compared);
    if (d->largest) {
        h5q_text_add(t, "\n  largest difference ");
        h5q_append_real(t, d->max_abs, NULL, false);
        h5q_text_add(t, ", relative ");
        h5q_append_real(t, d->max_rel, NULL, false);
        h5q_text_add(t, "\n    at ");
        append_mismatch(t, has_colour, d->largest, shape->rank);
    }
    if (d->not_finite) h5q_text_printf(t, "\n  %" PRIu64 " with NaN or infinity", d->not_finite);
    for (size_t i = 0; i < d->first_count; i++) {
        h5q_text_add(t, "\n  ");
        append_mismatch(t, has_colour, &d->first[i], shape->rank);
    }
    if (d->count > d->first_count) h5q_text_add(t, "\n  ...");
}

/* Such as "int32 -> float32" or "dataset only in b.h5". */
static void append_sides(h5q_textbuf *t, bool has_colour, const h5q_difference *d) {
    if (d->sides[0] && d->sides[1]) {
        h5q_append_coloured(t, has_colour, side_colours[0], d->sides[0]);
        h5q_text_add(t, " -> ");
        h5q_append_coloured(t, has_colour, side_colours[1], d->sides[1]);
        return;
    }
    int side = !d->sides[0];
    h5q_append_printable(t, d->sides[side]);
    h5q_text_add(t, " only in ");
    h5q_append_coloured(t, has_colour, side_colours[side], d->files[side]);
}

void h5q_append_difference(h5q_textbuf *t, bool has_colour, const h5q_difference *d) {
    const char *path = d->paths[d->kind == H5Q_OBJECTS_DIFFER && !d->sides[0]];
    h5q_set_colour(t, has_colour, BOLD);
    if (d->name_in_folder) h5q_append_printable(t, d->name_in_folder);
    if (d->name_in_folder && path) h5q_text_char(t, ':');
    if (path) h5q_append_printable(t, path);
    if (d->attribute) {
        h5q_text_char(t, '@');
        h5q_append_printable(t, d->attribute);
    }
    h5q_set_colour(t, has_colour, PLAIN);
    h5q_text_add(t, ": ");

    if (d->member) {
        h5q_text_add(t, "member ");
        h5q_append_printable(t, d->member);
        h5q_text_add(t, ": ");
    } else if (d->kind == H5Q_TYPES_DIFFER) {
        h5q_text_add(t, "type ");
    } else if (d->kind == H5Q_SHAPES_DIFFER) {
        h5q_text_add(t, "shape ");
    }
    if (d->kind == H5Q_VALUES_DIFFER)
        append_values(t, has_colour, d);
    else
        append_sides(t, has_colour, d);
    h5q_text_char(t, '\n');
}
