#include "toolkit/decode/slice.h"

#include "core/base/checked.h"
#include "core/base/error.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool is_given, is_negative;
    uint64_t magnitude;
} bound;

typedef struct {
    bool is_range; /* or else `start` is an index */
    bound start, stop, step;
} term;

typedef struct {
    term terms[H5Q_MAX_RANK];
    unsigned count;
    bool has_ellipsis;
    unsigned after_ellipsis; /* terms that apply to the last dimensions */
} notation_terms;

static bool take(const char **at, const char *token) {
    *at += strspn(*at, " ");
    bool is_there = strncmp(*at, token, strlen(token)) == 0;
    if (is_there) *at += strlen(token);
    return is_there;
}

/* A number that is too large saturates, which suits a bound as well as the error for an index. */
static bound take_bound(const char **at) {
    *at += strspn(*at, " ");
    const char *digits = *at + (**at == '-' || **at == '+');
    if (!isdigit((unsigned char)*digits)) return (bound){0};
    char *end;
    uint64_t magnitude = strtoull(digits, &end, 10);
    bound b = {true, **at == '-' && magnitude, magnitude};
    *at = end;
    return b;
}

static bool expected(h5q_error *error, const char *what, const char *at) {
    return *at ? h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS, "expected %s at '%s'", what, at)
               : h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS, "expected %s at the end", what);
}

static bool take_term(const char **at, notation_terms *n, h5q_error *error) {
    const char *start = *at;
    if (take(at, "...")) {
        if (n->has_ellipsis) return expected(error, "no second '...'", start);
        return n->has_ellipsis = true;
    }
    term t = {.start = take_bound(at)};
    t.is_range = take(at, ":");
    if (t.is_range) t.stop = take_bound(at);
    if (t.is_range && take(at, ":")) t.step = take_bound(at);
    if (!t.is_range && !t.start.is_given) return expected(error, "an index, START:STOP:STEP or '...'", start);
    if (t.step.is_given && !t.step.magnitude) return expected(error, "a step other than 0", start);
    if (n->count == H5Q_MAX_RANK) return expected(error, "no more dimensions", start);
    n->terms[n->count++] = t;
    n->after_ellipsis += n->has_ellipsis;
    return true;
}

/* Brackets around it all and a last comma are allowed, as people paste from Python. */
static bool parse(const char *at, notation_terms *n, h5q_error *error) {
    bool has_brackets = take(&at, "[");
    do {
        if (!take_term(&at, n, error)) return false;
    } while (take(&at, ",") && at[strspn(at, " ]")]);
    if (has_brackets && !take(&at, "]")) return expected(error, "',' or ']'", at);
    return !at[strspn(at, " ")] || expected(error, "','", at);
}

bool h5q_check_slice(const char *notation, h5q_error *error) {
    return parse(notation, &(notation_terms){0}, h5q_clear(error));
}

static uint64_t clip(bound b, uint64_t absent, uint64_t size) {
    uint64_t distance = h5q_min(b.magnitude, size);
    return !b.is_given ? absent : b.is_negative ? size - distance : distance;
}

/* Going backwards, a bound stands for the place after its element. */
static uint64_t clip_after(bound b, uint64_t absent, uint64_t size) {
    if (!b.is_given) return absent;
    return b.is_negative ? size - h5q_min(b.magnitude - 1, size) : h5q_min(h5q_add(b.magnitude, 1), size);
}

static h5q_range reversed_range_of(const term *t, uint64_t size) {
    uint64_t top = clip_after(t->start, size, size), bottom = clip_after(t->stop, 0, size);
    uint64_t step = t->step.magnitude, count = top > bottom ? h5q_divide_up(top - bottom, step) : 0;
    return (h5q_range){count ? top - 1 - (count - 1) * step : 0, step, count, 1};
}

static h5q_range range_of(const term *t, uint64_t size) {
    if (t->step.is_negative) return reversed_range_of(t, size);
    uint64_t start = clip(t->start, 0, size), stop = t->is_range ? clip(t->stop, size, size) : start + 1;
    uint64_t step = t->step.is_given ? t->step.magnitude : 1;
    return (h5q_range){start, step, stop > start ? h5q_divide_up(stop - start, step) : 0, 1};
}

static bool check_index(bound index, unsigned dimension, uint64_t size, h5q_error *error) {
    if (index.magnitude - index.is_negative < size) return true;
    if (!size)
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the slice has an index for dimension %u, which is empty", dimension);
    return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "index %s%" PRIu64 " of the slice is outside dimension %u; expected -%" PRIu64
                    " to %" PRIu64,
                    index.is_negative ? "-" : "", index.magnitude, dimension, size, size - 1);
}

static const term *term_for(const notation_terms *n, unsigned dimension, unsigned rank) {
    static const term everything = {.is_range = true};
    if (dimension < n->count - n->after_ellipsis) return &n->terms[dimension];
    return rank - dimension <= n->after_ellipsis ? &n->terms[n->count - (rank - dimension)] : &everything;
}

bool h5q_resolve_slice(const char *notation, const h5q_shape *shape, slice *result, h5q_error *error) {
    notation_terms n = {0};
    h5q_clear(error);
    if (notation && !parse(notation, &n, error)) return false;
    if (n.count > shape->rank)
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the slice has %u dimension%s; expected at most %u, the dataset's rank", n.count,
                        n.count == 1 ? "" : "s", shape->rank);
    *result = (slice){.elements = !shape->is_null};
    for (unsigned d = 0; d < shape->rank; d++) {
        const term *t = term_for(&n, d, shape->rank);
        if (!t->is_range && !check_index(t->start, d, shape->dims[d], error)) return false;
        result->ranges[d] = range_of(t, shape->dims[d]);
        result->reversed |= (uint32_t)t->step.is_negative << d;
        result->elements *= result->ranges[d].count;
        if (!t->is_range) continue;
        result->axes[result->rank] = d;
        result->dims[result->rank++] = result->ranges[d].count;
    }
    return true;
}

void h5q_slice_axes(const slice *s, unsigned rank, h5q_axis *axes) {
    for (unsigned d = 0; d < rank; d++)
        axes[d] = (h5q_axis){.range = s->ranges[d],
                             .reversed = is_reversed(s, d),
                             .indices = s->lists[d],
                             .index_count = s->lists[d] ? s->ranges[d].count : 0};
}
