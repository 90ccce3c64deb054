#include "toolkit/decode/at_terms.h"

#include <string.h>

/* ---- Parsing ---- */

/* A label may hold a comma, so only one that is followed by NAME= ends a term. */
static const char *end_of_value(const char *value) {
    const char *end = value + strcspn(value, ",");
    while (*end && end[1 + strcspn(end + 1, ",=")] != '=') end += 1 + strcspn(end + 1, ",");
    return end;
}

static const char *copy_trimmed(h5q_arena *arena, const char *start, const char *end, h5q_error *err) {
    while (start < end && *start == ' ') start++;
    while (start < end && end[-1] == ' ') end--;
    return h5q_arena_copy(arena, start, (size_t)(end - start), err);
}

bool h5q_parse_at_terms(const char *notation, h5q_arena *arena, h5q_vector *terms, h5q_error *err) {
    h5q_clear(err);
    for (const char *name = notation;;) {
        const char *equals = strchr(name, '=');
        if (!equals || equals == name)
            return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "--at %s: expected " AT_NOTATION, notation);
        const char *end = end_of_value(equals + 1);
        at_term term = {.name = copy_trimmed(arena, name, equals, err),
                        .value = copy_trimmed(arena, equals + 1, end, err)};
        if (!h5q_ok(err) || !h5q_vector_add(terms, &term, sizeof term, err)) return false;
        if (!*end) return true;
        name = end + 1;
    }
}

/* ---- Selecting ---- */

/* Narrow one dimension, which the slice must have left whole. */
static bool narrow(slice *s, const h5q_shape *shape, const coordinate_match *m, h5q_error *err) {
    unsigned own = 0;
    while (own < s->rank && s->axes[own] != m->dimension) own++;
    if (own == s->rank || s->dims[own] != shape->dims[m->dimension])
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--slice or --at has chosen along that dimension already");
    s->elements = s->elements / s->dims[own] * m->count;
    if (m->turn.period && s->turn.period)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "only one range may cross the edge of a grid");
    if (m->turn.period) s->turn = m->turn;
    s->ranges[m->dimension] = (h5q_range){m->turn.period ? 0 : m->first, 1, m->count, 1};
    s->dims[own] = m->count;
    if (m->is_range) return true;
    s->rank--;
    for (; own < s->rank; own++) {
        s->dims[own] = s->dims[own + 1];
        s->axes[own] = s->axes[own + 1];
    }
    return true;
}

static bool fail_term(const at_term *t, h5q_error *err) {
    h5q_explain(err, "--at %s=%s", t->name, t->value);
    return false;
}

/* Apply two terms if they are the latitude and the longitude of one place, and else leave them. */
static bool apply_if_place(const data_view *view, at_term *north, at_term *east, slice *part,
                           h5q_error *err) {
    place_coordinates pair;
    if (north == east || !h5q_find_place_coordinates(view, north->name, east->name, &pair)) return true;
    north->is_of_place = east->is_of_place = true;
    north->pair = pair;
    bool ok = h5q_search_place(view, pair, north->value, east->value, &north->place, err);
    for (unsigned d = 0; ok && d < pair.latitude->rank; d++) {
        coordinate_match one = {
            .dimension = pair.latitude->axes[d], .first = north->place.indices[d], .count = 1};
        ok = narrow(part, &view->shape, &one, err);
    }
    if (!ok) h5q_explain(err, "--at %s=%s,%s=%s", north->name, north->value, east->name, east->value);
    return ok;
}

bool h5q_apply_at_terms(const data_view *view, at_term *terms, size_t count, unsigned most_dimensions,
                        slice *part, h5q_error *err) {
    h5q_clear(err);
    for (size_t i = 0; i < count; i++) terms[i] = (at_term){.name = terms[i].name, .value = terms[i].value};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < count; k++)
            if (!apply_if_place(view, &terms[i], &terms[k], part, err)) return false;

    unsigned dimensions = part->rank; /* that will remain */
    for (size_t i = 0; i < count; i++) {
        at_term *t = &terms[i];
        if (t->is_of_place) continue;
        if (!h5q_search_coordinate(view, t->name, t->value, &t->match, err)) return fail_term(t, err);
        if (dimensions && !t->match.is_range) dimensions--;
    }
    for (size_t i = 0; i < count; i++) {
        at_term *t = &terms[i];
        if (t->is_of_place) continue;
        if (t->match.is_period && dimensions > most_dimensions) {
            t->match.is_range = false;
            t->match.count = 1;
            dimensions--;
        }
        if (!narrow(part, &view->shape, &t->match, err)) return fail_term(t, err);
    }
    return true;
}
