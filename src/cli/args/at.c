/* The `text` holds each term as its name and then its value, both ended by a NUL. */
#include "cli/args/at.h"

#include "cli/input/labels.h"
#include "cli/text/memory.h"
#include "toolkit/decode/cf/geography.h"
#include "toolkit/decode/coordinate_search.h"

#include <inttypes.h>

/* A label may hold a comma, so only one that is followed by NAME= ends a term. */
static const char *end_of_value(const char *value) {
    const char *end = value + strcspn(value, ",");
    while (*end && end[1 + strcspn(end + 1, ",=")] != '=') end += 1 + strcspn(end + 1, ",");
    return end;
}

static void add_trimmed(h5q_textbuf *terms, const char *start, const char *end) {
    while (start < end && *start == ' ') start++;
    while (start < end && end[-1] == ' ') end--;
    h5q_text_append(terms, start, (size_t)(end - start));
    h5q_text_char(terms, '\0');
}

bool set_at(void *settings, const option *o, const char *value) {
    h5q_textbuf *terms = (h5q_textbuf *)((char *)settings + o->field);
    for (const char *name = value;;) {
        const char *equals = strchr(name, '=');
        if (!equals || equals == name)
            return reject_value(o, value, "NAME=VALUE or NAME=LOW..HIGH, with commas between");
        const char *end = end_of_value(equals + 1);
        add_trimmed(terms, name, equals);
        add_trimmed(terms, equals + 1, end);
        if (!*end) return true;
        name = end + 1;
    }
}

/* The coordinate's value at its indices; or the index itself, if the dimension has no coordinate. */
static bool append_coordinate(h5q_textbuf *out, const data_view *view, const view_coordinate *c,
                              const uint64_t *indices, h5q_error *error) {
    if (!c) {
        h5q_text_unsigned(out, *indices);
        return true;
    }
    data_view *opened = h5q_open_coordinate(view, c, TIMES_AS_TEXT, error);
    if (!opened) opened = h5q_open_coordinate(view, c, TIMES_AS_STORED, error);
    h5q_axis axes[H5Q_MAX_RANK];
    for (unsigned d = 0; d < c->rank; d++) axes[d] = (h5q_axis){.range = {indices[d], 1, 1, 1}};
    labels one = {0};
    bool is_loaded = opened && load_labels(opened, axes, &one, error);
    if (is_loaded) append_label(out, &one, 0);
    free_labels(&one);
    h5q_close_view(opened);
    return is_loaded;
}

static bool append_choice(h5q_textbuf *out, const data_view *view, const char *name,
                          const coordinate_match *m, h5q_error *error) {
    uint64_t last = m->first + m->count - 1;
    h5q_text_printf(out, "%s%s=", out->size ? ", " : "", name);
    if (!append_coordinate(out, view, m->coordinate, &m->first, error)) return false;
    if (m->is_range) {
        h5q_text_add(out, "..");
        if (!append_coordinate(out, view, m->coordinate, &last, error)) return false;
        h5q_text_printf(out, " (indices %" PRIu64 " to %" PRIu64 ")", m->first, last);
    } else {
        h5q_text_printf(out, " (index %" PRIu64 ")", m->first);
    }
    return true;
}

/* Narrow one dimension, which the slice must have left whole. */
static bool narrow(slice *s, const h5q_shape *shape, const coordinate_match *m, h5q_error *error) {
    unsigned own = 0;
    while (own < s->rank && s->axes[own] != m->dimension) own++;
    if (own == s->rank || s->dims[own] != shape->dims[m->dimension])
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--slice or --at has chosen along that dimension already");
    s->elements = s->elements / s->dims[own] * m->count;
    s->ranges[m->dimension] = (h5q_range){m->first, 1, m->count, 1};
    s->dims[own] = m->count;
    if (m->is_range) return true;
    s->rank--;
    for (; own < s->rank; own++) {
        s->dims[own] = s->dims[own + 1];
        s->axes[own] = s->axes[own + 1];
    }
    return true;
}

typedef struct {
    const char *name, *value;
    bool is_applied;
    coordinate_match match;
} term;

static h5q_vector list_terms(const h5q_textbuf *at) {
    h5q_vector terms = {0};
    for (size_t position = 0; position < at->size;) {
        const char *name = at->data + position;
        const char *value = name + strlen(name) + 1;
        position = (size_t)(value - at->data) + strlen(value) + 1;
        *(term *)must_push(&terms, sizeof(term)) = (term){.name = name, .value = value};
    }
    return terms;
}

static bool fail_term(const term *t, h5q_error *error) {
    h5q_explain(error, "--at %s=%s", t->name, t->value);
    return false;
}

static bool take_place(const data_view *view, place_coordinates pair, const place_match *m, slice *result,
                       h5q_textbuf *choice, h5q_error *error) {
    unsigned rank = pair.latitude->rank;
    for (unsigned d = 0; d < rank; d++) {
        coordinate_match one = {.dimension = pair.latitude->axes[d], .first = m->indices[d], .count = 1};
        if (!narrow(result, &view->shape, &one, error)) return false;
    }
    h5q_text_printf(choice, "%s%s=", choice->size ? ", " : "", pair.latitude->name);
    if (!append_coordinate(choice, view, pair.latitude, m->indices, error)) return false;
    h5q_text_printf(choice, ", %s=", pair.longitude->name);
    if (!append_coordinate(choice, view, pair.longitude, m->indices, error)) return false;
    h5q_text_add(choice, rank == 1 ? " (index " : " (indices ");
    for (unsigned d = 0; d < rank; d++) h5q_text_printf(choice, "%s%" PRIu64, d ? "," : "", m->indices[d]);
    h5q_text_printf(choice, ", %.1f km away)", m->kilometres);
    return true;
}

/* Apply two terms if they are the latitude and the longitude of one place, and else leave them. */
static bool apply_if_place(const data_view *view, term *north, term *east, slice *result, h5q_textbuf *choice,
                           h5q_error *error) {
    place_coordinates pair;
    if (north == east || !h5q_find_place_coordinates(view, north->name, east->name, &pair)) return true;
    north->is_applied = east->is_applied = true;
    place_match match;
    if (h5q_search_place(view, pair, north->value, east->value, &match, error) &&
        take_place(view, pair, &match, result, choice, error))
        return true;
    h5q_explain(error, "--at %s=%s,%s=%s", north->name, north->value, east->name, east->value);
    return false;
}

static bool apply_terms(const data_view *view, const h5q_textbuf *at, unsigned most_dimensions, slice *result,
                        h5q_textbuf *choice, h5q_error *error) {
    h5q_vector list = list_terms(at);
    term *terms = list.items;
    bool ok = true;
    for (size_t i = 0; ok && i < list.count; i++)
        for (size_t k = 0; ok && k < list.count; k++)
            ok = apply_if_place(view, &terms[i], &terms[k], result, choice, error);
    unsigned dimensions = result->rank; /* that will remain */
    for (size_t i = 0; ok && i < list.count; i++) {
        term *t = &terms[i];
        if (t->is_applied) continue;
        ok = h5q_search_coordinate(view, t->name, t->value, &t->match, error) || fail_term(t, error);
        if (dimensions && !t->match.is_range) dimensions--;
    }
    for (size_t i = 0; ok && i < list.count; i++) {
        term *t = &terms[i];
        if (t->is_applied) continue;
        if (t->match.is_period && dimensions > most_dimensions) {
            t->match.is_range = false;
            t->match.count = 1;
            dimensions--;
        }
        ok = (narrow(result, &view->shape, &t->match, error) &&
              append_choice(choice, view, t->name, &t->match, error)) ||
             fail_term(t, error);
    }
    h5q_vector_free(&list);
    return ok;
}

static bool select_and_tell(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                            const h5q_textbuf *at, unsigned most_dimensions, slice *result) {
    h5q_error error;
    h5q_textbuf choice = {0};
    bool is_selected = resolve_slice(slice_notation, &view->shape, result, &error) &&
                       apply_terms(view, at, most_dimensions, result, &choice, &error);
    if (!is_selected) report_error(d->reporter, path, &error);
    if (is_selected && choice.size &&
        strcmp(h5q_text_string(&choice), h5q_text_string(&d->last_choice)) != 0) {
        complain("%s: %s: at %s", d->reporter->file, path, choice.data);
        d->last_choice.size = 0;
        h5q_text_add(&d->last_choice, choice.data);
    }
    h5q_text_free(&choice);
    return is_selected;
}

bool select_part(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                 const h5q_textbuf *at, slice *result) {
    return select_and_tell(d, view, path, slice_notation, at, H5Q_MAX_RANK, result);
}

bool select_picture_part(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                         const h5q_textbuf *at, slice *result) {
    return select_and_tell(d, view, path, slice_notation, at, 2, result);
}
