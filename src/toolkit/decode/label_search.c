#include "toolkit/decode/label_search.h"

#include "toolkit/decode/view_scan.h"
#include "toolkit/text/suggestion.h"

#include <string.h>

typedef struct label_search label_search;

struct label_search {
    const data_view *coordinate;
    const wanted_values *wanted;
    void (*take)(label_search *s, uint64_t index, const char *label);
    h5q_heap *heap;
    h5q_error failure;

    h5q_vector whole;   /* the indices that have the whole text for their label */
    uint64_t low, high; /* the first that has the low end, and the last that has the high one; or NOWHERE */
    h5q_nearest_name nearest;
};

#define NOWHERE UINT64_MAX

/* Fortran pads its strings with spaces. */
static bool is_label(const char *stored, const char *wanted) {
    size_t length = strlen(wanted);
    return strncmp(stored, wanted, length) == 0 && !stored[length + strspn(stored + length, " ")];
}

static void compare_label(label_search *s, uint64_t index, const char *label) {
    if (is_label(label, s->wanted->whole)) h5q_vector_add(&s->whole, &index, sizeof index, &s->failure);
    if (!s->wanted->is_range) return;
    if (s->low == NOWHERE && is_label(label, s->wanted->low)) s->low = index;
    if (is_label(label, s->wanted->high)) s->high = index;
}

static void consider_label(label_search *s, uint64_t index, const char *label) {
    (void)index;
    h5q_consider_name(&s->nearest, label);
}

static bool take_slab(void *context, const h5q_slab *slab) {
    label_search *s = context;
    const h5q_type *type = s->coordinate->type;
    for (size_t i = 0; i < slab->count && h5q_ok(&s->failure); i++) {
        if (slab->missing[0] && slab->missing[0][i]) continue;
        h5q_text label;
        const uint8_t *element = (const uint8_t *)slab->values[0] + i * type->size;
        if (h5q_fetch_strings(s->heap, s->coordinate->source, type, element, type->size, 1, &label,
                              &s->failure) == H5Q_OK)
            s->take(s, slab->first + i, label.bytes);
    }
    return h5q_ok(&s->failure);
}

static bool scan_labels(label_search *s, h5q_error *err) {
    h5q_axis all = {.range = {0, 1, s->coordinate->shape.elements, 1}};
    h5q_consumer consumer = {.size = sizeof consumer, .context = s, .finish = take_slab};
    h5q_scan_views(&s->coordinate, 1, &all, &consumer, err);
    if (!h5q_ok(&s->failure)) *err = s->failure;
    return h5q_ok(err);
}

static bool refuse_label(label_search *s, const char *label, h5q_error *err) {
    s->nearest = h5q_seek_name(label);
    s->take = consider_label;
    if (!scan_labels(s, err)) return false;
    h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "there is no label '%s'", label);
    h5q_suggest_nearest(&s->nearest, err);
    return false;
}

/* A label may itself hold two dots, so the whole text is tried first. */
static bool match_labels(label_search *s, h5q_arena *arena, coordinate_match *match, h5q_error *err) {
    const wanted_values *wanted = s->wanted;
    if (s->whole.count) {
        match->is_range = s->whole.count > 1;
        return h5q_match_indices(&s->whole, arena, match, err);
    }
    if (*wanted->low && s->low == NOWHERE) return refuse_label(s, wanted->low, err);
    if (*wanted->high && s->high == NOWHERE) return refuse_label(s, wanted->high, err);
    uint64_t first = *wanted->low ? s->low : 0;
    uint64_t last = *wanted->high ? s->high : s->coordinate->shape.elements - 1;
    match->first = h5q_min(first, last);
    match->count = h5q_max(first, last) - match->first + 1;
    return true;
}

bool h5q_search_labels(const data_view *coordinate, const wanted_values *wanted, h5q_arena *arena,
                       coordinate_match *match, h5q_error *err) {
    label_search s = {
        .coordinate = coordinate, .wanted = wanted, .take = compare_label, .low = NOWHERE, .high = NOWHERE};
    s.heap = h5q_open_heap(h5q_describe(coordinate->source)->file, err);
    bool is_found = s.heap && scan_labels(&s, err) && match_labels(&s, arena, match, err);
    h5q_close_heap(s.heap);
    h5q_vector_free(&s.whole);
    return is_found;
}
