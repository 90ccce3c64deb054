#include "toolkit/decode/at_terms.h"

#include "core/base/map.h"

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
                        .value = copy_trimmed(arena, equals + 1, end, err),
                        .arena = arena};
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
    s->lists[m->dimension] = m->list;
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

/* ---- Several terms along one dimension ---- */

/* A dimension without a coordinate may claim any length. */
enum { LONGEST_LIST = 1 << 27 };

static bool is_along(const at_term *t, unsigned dimension) {
    return !t->is_of_place && t->match.dimension == dimension;
}

static bool is_same_name(const at_term *a, const at_term *b) {
    const view_coordinate *own = a->match.coordinate, *other = b->match.coordinate;
    return own && other ? strcmp(own->path, other->path) == 0 : own == other;
}

static int by_value(const void *a, const void *b) {
    return h5q_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Add the indices of `first` and of the later terms of its name, each index once, to a list and to a set. */
static bool unite(const at_term *first, const at_term *end, h5q_vector *list, h5q_map *set, h5q_error *err) {
    for (const at_term *t = first; t < end; t++) {
        if (!is_along(t, first->match.dimension) || !is_same_name(t, first)) continue;
        if (t->match.turn.period)
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                          "a range across the edge of a grid must be the only term for its dimension");
        if (h5q_add(list->count, t->match.count) > LONGEST_LIST)
            h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "that makes too long a list");
        for (uint64_t i = 0; i < t->match.count && h5q_ok(err); i++) {
            uint64_t index = h5q_matched_index(&t->match, i);
            if (!h5q_map_get(set, 0, index) && h5q_map_put(set, 0, index, 1, err))
                h5q_vector_add(list, &index, sizeof index, err);
        }
        if (!h5q_ok(err)) return fail_term(t, err);
    }
    return true;
}

/* Keep those of `indices` that the terms of one name take. */
static bool intersect(const at_term *first, const at_term *end, h5q_vector *indices, h5q_error *err) {
    h5q_vector list = {0};
    h5q_map set = {0};
    uint64_t *all = indices->items;
    size_t kept = 0;
    if (unite(first, end, &list, &set, err))
        for (size_t i = 0; i < indices->count; i++)
            if (h5q_map_get(&set, 0, all[i])) all[kept++] = all[i];
    indices->count = kept;
    h5q_vector_free(&list);
    h5q_map_free(&set);
    if (kept || !h5q_ok(err)) return h5q_ok(err);
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "no element is left that the terms before it take too");
    return fail_term(first, err);
}

static bool is_first_of_its_name(const at_term *t, const at_term *first) {
    for (const at_term *other = first; other < t; other++)
        if (is_along(other, t->match.dimension) && is_same_name(other, t)) return false;
    return true;
}

/* Narrow the dimension of `first`, which later terms share. Terms that each pick one element, as those of
 * genes do, give the list their order and their labels. Any other list is in the file's order. */
static bool narrow_by_list(const data_view *view, const at_term *first, const at_term *end, slice *part,
                           h5q_error *err) {
    unsigned dimension = first->match.dimension;
    h5q_vector indices = {0};
    h5q_map set = {0};
    bool are_picks = true, ok = unite(first, end, &indices, &set, err);
    for (const at_term *t = first; ok && t < end; t++) {
        if (!is_along(t, dimension)) continue;
        are_picks &= !t->match.is_range && is_same_name(t, first);
        if (t > first && is_first_of_its_name(t, first)) ok = intersect(t, end, &indices, err);
    }
    if (!are_picks) h5q_vector_sort(&indices, sizeof(uint64_t), by_value);
    if (are_picks) part->picked_by[dimension] = first->match.coordinate;
    coordinate_match all = {.dimension = dimension, .is_range = true};
    ok = ok && h5q_match_indices(&indices, first->arena, &all, err) &&
         (narrow(part, &view->shape, &all, err) || fail_term(first, err));
    h5q_vector_free(&indices);
    h5q_map_free(&set);
    return ok;
}

/* ---- All terms ---- */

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
    at_term *end = terms + count;
    for (at_term *t = terms; t < end; t++)
        *t = (at_term){.name = t->name, .value = t->value, .arena = t->arena};
    for (at_term *north = terms; north < end; north++)
        for (at_term *east = terms; east < end; east++)
            if (!apply_if_place(view, north, east, part, err)) return false;

    size_t counts[H5Q_MAX_RANK] = {0}; /* of the terms along each dimension */
    for (at_term *t = terms; t < end; t++) {
        if (t->is_of_place) continue;
        if (!h5q_search_coordinate(view, t->name, t->value, t->arena, &t->match, err))
            return fail_term(t, err);
        counts[t->match.dimension]++;
    }
    unsigned dimensions = part->rank; /* that will remain */
    for (const at_term *t = terms; t < end; t++)
        if (dimensions && !t->is_of_place && !t->match.is_range && counts[t->match.dimension] == 1)
            dimensions--;
    for (at_term *t = terms; t < end; t++) {
        size_t *sharing = &counts[t->match.dimension];
        if (t->is_of_place || !*sharing) continue;
        if (*sharing > 1) {
            if (!narrow_by_list(view, t, end, part, err)) return false;
            *sharing = 0;
            continue;
        }
        if (t->match.is_period && dimensions > most_dimensions) {
            t->match.is_range = false;
            t->match.count = 1;
            dimensions--;
        }
        if (!narrow(part, &view->shape, &t->match, err)) return fail_term(t, err);
    }
    return true;
}
