#include "cli/args/at.h"

#include "cli/input/labels.h"
#include "cli/text/memory.h"
#include "toolkit/decode/at_terms.h"

#include <inttypes.h>

bool set_at(void *settings, const option *o, const char *value) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_vector terms = {0};
    h5q_error error;
    bool is_sound = h5q_parse_at_terms(value, &arena, &terms, &error);
    h5q_vector_free(&terms);
    h5q_arena_free(&arena);
    if (!is_sound) return reject_value(o, value, AT_NOTATION);
    h5q_textbuf *all = (h5q_textbuf *)((char *)settings + o->field);
    h5q_text_printf(all, "%s%s", all->size ? "," : "", value);
    h5q_text_string(all); /* ends it with a NUL */
    return true;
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

/* The view has been turned if the match has a turn, but the indices that are told are the file's. */
static bool append_choice(h5q_textbuf *out, const data_view *view, const at_term *t, h5q_error *error) {
    const coordinate_match *m = &t->match;
    uint64_t first = m->turn.period ? 0 : m->first, last = first + m->count - 1;
    h5q_text_printf(out, "%s%s=", out->size ? ", " : "", t->name);
    bool is_annotation = m->coordinate && m->coordinate->table;
    bool is_span = m->is_period || strstr(t->value, "..");
    if (m->is_range && (m->list || is_annotation || !is_span)) {
        h5q_text_printf(out, "%s (%" PRIu64 " of %" PRIu64 ")", t->value, m->count,
                        view->shape.dims[m->dimension]);
        return true;
    }
    if (!append_coordinate(out, view, m->coordinate, &first, error)) return false;
    if (m->is_range) {
        h5q_text_add(out, "..");
        if (!append_coordinate(out, view, m->coordinate, &last, error)) return false;
        h5q_text_printf(out, " (indices %" PRIu64 " to %" PRIu64 ")", m->first,
                        m->turn.period ? h5q_unturned(&m->turn, last) : last);
    } else {
        h5q_text_printf(out, " (index %" PRIu64 ")", m->first);
    }
    return true;
}

static bool append_place(h5q_textbuf *out, const data_view *view, const at_term *t, h5q_error *error) {
    const view_coordinate *latitude = t->pair.latitude, *longitude = t->pair.longitude;
    const uint64_t *indices = t->place.indices;
    h5q_text_printf(out, "%s%s=", out->size ? ", " : "", latitude->name);
    if (!append_coordinate(out, view, latitude, indices, error)) return false;
    h5q_text_printf(out, ", %s=", longitude->name);
    if (!append_coordinate(out, view, longitude, indices, error)) return false;
    h5q_text_add(out, latitude->rank == 1 ? " (index " : " (indices ");
    for (unsigned d = 0; d < latitude->rank; d++)
        h5q_text_printf(out, "%s%" PRIu64, d ? "," : "", indices[d]);
    h5q_text_printf(out, ", %.1f km away)", t->place.kilometres);
    return true;
}

static bool apply_terms(const data_view *view, const h5q_textbuf *at, unsigned most_dimensions,
                        h5q_arena *arena, slice *result, h5q_textbuf *choice, h5q_error *error) {
    if (!at->size) return true;
    h5q_vector list = {0};
    bool ok = h5q_parse_at_terms(at->data, arena, &list, error) &&
              h5q_apply_at_terms(view, list.items, list.count, most_dimensions, result, error);
    /* The command opened the view for this one part, and has not yet read from it. */
    if (ok && result->turn.period) ok = h5q_turn_view((data_view *)view, &result->turn, error);
    const at_term *terms = list.items;
    for (size_t i = 0; ok && i < list.count; i++)
        if (terms[i].pair.latitude) ok = append_place(choice, view, &terms[i], error);
    for (size_t i = 0; ok && i < list.count; i++)
        if (!terms[i].is_of_place) ok = append_choice(choice, view, &terms[i], error);
    h5q_vector_free(&list);
    return ok;
}

static bool select_and_tell(decoding *d, const data_view *view, const char *path, const char *slice_notation,
                            const h5q_textbuf *at, unsigned most_dimensions, slice *result) {
    h5q_error error;
    h5q_textbuf choice = {0};
    bool is_selected = h5q_resolve_slice(slice_notation, &view->shape, result, &error) &&
                       apply_terms(view, at, most_dimensions, &d->arena, result, &choice, &error);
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
