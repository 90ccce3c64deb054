#include "toolkit/decode/coordinate_search.h"

#include "core/base/checked.h"
#include "core/type/number.h"
#include "toolkit/decode/annotations.h"
#include "toolkit/decode/cf/geography.h"
#include "toolkit/decode/convention.h"
#include "toolkit/decode/label_search.h"
#include "toolkit/decode/view_scan.h"
#include "toolkit/text/suggestion.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FULL_CIRCLE = 360 };

/* What may be added to a longitude to bring it into a range, from the least. */
enum { WESTWARD, UNSHIFTED, EASTWARD, SHIFT_COUNT };
static const int shifts[SHIFT_COUNT] = {-FULL_CIRCLE, 0, FULL_CIRCLE};

static bool is_missing(const h5q_slab *slab, size_t index) {
    return slab->missing[0] && slab->missing[0][index];
}

static bool scan_coordinate(const data_view *coordinate, bool (*take)(void *context, const h5q_slab *slab),
                            void *context, h5q_error *err) {
    h5q_axis all = {.range = {0, 1, coordinate->shape.elements, 1}};
    h5q_consumer consumer = {.size = sizeof consumer, .context = context, .finish = take};
    return h5q_scan_views(&coordinate, 1, &all, &consumer, err);
}

bool h5q_match_indices(const h5q_vector *indices, h5q_arena *arena, coordinate_match *match, h5q_error *err) {
    const uint64_t *all = indices->items;
    match->first = all[0];
    match->count = indices->count;
    match->list = NULL;
    size_t following = 1;
    while (following < indices->count && all[following] == all[0] + following) following++;
    if (following == indices->count) return true;
    match->list = (void *)h5q_arena_copy(arena, all, indices->count * sizeof *all, err);
    return match->list != NULL;
}

/* ---- Numbers and times ---- */

/* The high end of a period of time is the start of the next, and so is not in it. */
typedef struct {
    long double low, high;
    bool excludes_high;
} interval;

typedef struct {
    uint64_t first, last, count;
} hits;

typedef struct {
    const data_view *coordinate;
    bool is_longitude;
    interval turns[SHIFT_COUNT]; /* the values that each shift brings into what was asked for */
    long double period_length;   /* of the low end, if that is a period of time; else 0 */

    hits inside;
    h5q_vector *indices; /* of all those, if they are wanted; else NULL */
    h5q_error failure;
    /* Of longitudes, without those that repeat the first ones a circle later. */
    hits shifted[SHIFT_COUNT];
    uint64_t period;
    long double first_value, west;
    bool is_falling;

    uint64_t nearest, seen;
    long double nearest_distance, least, most;
    long double nearest_value, neighbour; /* the neighbour is the nearest of the other values */
    bool is_tie_settled;                  /* the nearest so far is not below what was asked for */
} number_search;

/* A coordinate that prints as 0.1 must be within 0..0.1, though its float is a little more. */
static long double as_stored(const h5q_type *type, long double number) {
    if (type->native == H5Q_FLOAT32) return (float)number;
    return type->native == H5Q_FLOAT64 ? (double)number : number;
}

static bool parse_value(const data_view *coordinate, const char *text, interval *value, h5q_error *err) {
    if (!*text) {
        *value = (interval){-INFINITY, INFINITY, false};
        return true;
    }
    if (coordinate->clock) {
        if (!h5q_cf_parse_period(coordinate->clock, text, &value->low, &value->high, err)) return false;
        value->excludes_high = value->high > value->low;
        return true;
    }
    char *end;
    long double number = strtold(text, &end);
    const h5q_type *type = coordinate->type;
    for (size_t i = 0; type->type_class == H5Q_ENUM && i < type->member_count; i++) {
        if (strcasecmp(type->members[i].name, text) != 0) continue;
        h5q_convert(type, type->members[i].value, type->size, 1, H5Q_LONG_DOUBLE, &number, NULL);
        end = strchr(text, '\0');
    }
    *value = (interval){number, number, false};
    return (!*end && isfinite(number)) || malformed(err, "'%s' is not a number", text);
}

static bool parse_request(number_search *s, const wanted_values *r, h5q_error *err) {
    interval low, high;
    if (!parse_value(s->coordinate, r->low, &low, err) || !parse_value(s->coordinate, r->high, &high, err))
        return false;
    interval wanted = {low.low, high.high, high.excludes_high};
    s->period_length = low.excludes_high ? low.high - low.low : 0;
    s->is_longitude = !s->indices && h5q_is_longitude(s->coordinate) && *r->low && *r->high;
    if (wanted.low > wanted.high && s->is_longitude)
        wanted.high += FULL_CIRCLE;
    else if (low.low > high.low && *r->high)
        wanted = (interval){high.low, low.high, low.excludes_high};
    for (size_t i = 0; i < SHIFT_COUNT; i++) {
        const h5q_type *type = s->coordinate->type;
        interval *turn = &s->turns[i];
        *turn = (interval){as_stored(type, wanted.low - shifts[i]), as_stored(type, wanted.high - shifts[i]),
                           false};
        turn->excludes_high = wanted.excludes_high && turn->high > turn->low;
    }
    return true;
}

static bool is_inside(const interval *i, long double value) {
    return value >= i->low && (i->excludes_high ? value < i->high : value <= i->high);
}

static void add_hit(hits *h, uint64_t index) {
    if (!h->count++) h->first = index;
    h->last = index;
}

static long double distance_between(const number_search *s, long double a, long double b) {
    return fabsl(s->is_longitude ? remainderl(a - b, FULL_CIRCLE) : a - b);
}

static void take_longitude(number_search *s, uint64_t index, long double value) {
    static const long double rounding = 1e-4L; /* of a float near 360 */
    if (s->seen == 0) s->first_value = value;
    if (s->seen == 1) s->is_falling = remainderl(value - s->first_value, FULL_CIRCLE) < 0;
    if (fabsl(value - s->first_value) > FULL_CIRCLE - rounding) return;
    s->period = index + 1;
    for (size_t i = 0; i < SHIFT_COUNT; i++) {
        if (!is_inside(&s->turns[i], value)) continue;
        add_hit(&s->shifted[i], index);
        s->west = fminl(s->west, value + shifts[i]);
        return;
    }
}

static void take_number(number_search *s, uint64_t index, long double value) {
    const interval *wanted = &s->turns[UNSHIFTED];
    if (is_inside(wanted, value)) add_hit(&s->inside, index);
    if (is_inside(wanted, value) && s->indices) h5q_vector_add(s->indices, &index, sizeof index, &s->failure);
    if (s->is_longitude) take_longitude(s, index, value);
    long double distance = distance_between(s, value, wanted->low);
    /* Halfway between two, xarray takes the greater. */
    bool wins_tie = distance == s->nearest_distance && value > wanted->low && !s->is_tie_settled;
    bool is_nearest = distance < s->nearest_distance || wins_tie;
    bool is_repeat = distance_between(s, value, s->nearest_value) == 0;
    if (!is_repeat && !is_nearest && !(distance >= distance_between(s, s->neighbour, wanted->low)))
        s->neighbour = value;
    if (is_nearest) {
        if (!is_repeat) s->neighbour = s->nearest_value;
        s->nearest = index;
        s->nearest_value = value;
        s->nearest_distance = distance;
        s->is_tie_settled = value >= wanted->low;
    }
    if (value < s->least) s->least = value;
    if (value > s->most) s->most = value;
    s->seen++;
}

static bool take_numbers(void *context, const h5q_slab *slab) {
    number_search *s = context;
    const h5q_type *type = s->coordinate->type;
    for (size_t i = 0; i < slab->count; i++) {
        long double value;
        h5q_convert(type, (const uint8_t *)slab->values[0] + i * type->size, type->size, 1, H5Q_LONG_DOUBLE,
                    &value, NULL);
        /* A time that was summed in floats may lie just before the midnight that it prints as. */
        if (s->coordinate->clock) value = as_stored(type, h5q_cf_round_time(s->coordinate->clock, value));
        if (!is_missing(slab, i) && isfinite(value)) take_number(s, slab->first + i, value);
    }
    return true;
}

static void spell_number(const data_view *coordinate, long double number, char out[CF_TIME_SIZE]) {
    h5q_error ignored;
    cf_instant instant;
    if (coordinate->clock && h5q_cf_instant_of(coordinate->clock, number, &instant, h5q_clear(&ignored)))
        h5q_cf_format_time(coordinate->clock->calendar, instant, out);
    else
        snprintf(out, CF_TIME_SIZE, "%.7Lg", number);
}

static bool lie_together(const hits *h) {
    return h->count && h->last - h->first + 1 == h->count;
}

/* Join the longitudes on the two sides of a jump, which `western` and the next shift bring into the range. */
static bool match_across_jump(const number_search *s, size_t western, coordinate_match *match) {
    size_t leading = western + s->is_falling, trailing = western + !s->is_falling;
    const hits *before = &s->shifted[leading], *after = &s->shifted[trailing];
    if (!lie_together(before) || !lie_together(after) || (before->last + 1) % s->period != after->first)
        return false;
    /* 350..40 is better known as -10..40 than as 350..400. */
    int back = s->turns[UNSHIFTED].high > FULL_CIRCLE && s->west > FULL_CIRCLE / 2.0L ? FULL_CIRCLE : 0;
    match->first = before->first;
    match->count = before->count + after->count;
    match->turn = (grid_turn){.period = s->period,
                              .first = before->first,
                              .dimension = match->dimension,
                              .longitude = match->coordinate,
                              .before_jump = before->count,
                              .shifts = {shifts[leading] - back, shifts[trailing] - back},
                              .west = (double)s->west - back};
    return true;
}

/* `what` is NULL for a single value. */
static bool refuse_values(const number_search *s, const char *what, h5q_error *err) {
    char least[CF_TIME_SIZE], most[CF_TIME_SIZE];
    spell_number(s->coordinate, s->least, least);
    spell_number(s->coordinate, s->most, most);
    if (!what) return malformed(err, "no element has that value; they run from %s to %s", least, most);
    return malformed(err, "no value is in that %s; they run from %s to %s", what, least, most);
}

static bool match_range(const number_search *s, const char *what, coordinate_match *match, h5q_error *err) {
    const interval *wanted = &s->turns[UNSHIFTED];
    const hits *found = &s->inside;
    size_t western = 0;
    if (s->is_longitude && s->inside.count < s->seen && (wanted->low < s->least || wanted->high > s->most)) {
        while (western < EASTWARD && !s->shifted[western].count) western++;
        bool has_jump = western < EASTWARD && s->shifted[western + 1].count;
        if (has_jump)
            return match_across_jump(s, western, match) ||
                   malformed(
                       err,
                       "the values in that range do not lie together, as the longitudes are not in order");
        found = &s->shifted[western];
    }
    match->first = found->first;
    match->count = found->count;
    if (lie_together(found)) return true;
    if (!found->count) return refuse_values(s, what, err);
    return malformed(err, "the values in that %s do not lie together, as the coordinate is not in order",
                     what);
}

/* A step is the distance from the nearest value to its neighbour. Whatever lies between the ends of a
 * coordinate is on it; but longitudes from 170 to -170 may cover only 20 degrees, so they allow only their
 * mean step. */
static bool match_nearest(const number_search *s, coordinate_match *match, h5q_error *err) {
    match->first = s->nearest;
    long double wanted = s->turns[UNSHIFTED].low;
    long double step = isnan(s->neighbour) ? 0 : distance_between(s, s->nearest_value, s->neighbour);
    if (wanted > s->least && wanted < s->most)
        step = fmaxl(step, (s->most - s->least) / (long double)(s->is_longitude ? s->seen - 1 : 1));
    if (s->nearest_distance <= step) return true;
    char nearest[CF_TIME_SIZE], least[CF_TIME_SIZE], most[CF_TIME_SIZE];
    spell_number(s->coordinate, s->nearest_value, nearest);
    spell_number(s->coordinate, s->least, least);
    spell_number(s->coordinate, s->most, most);
    return malformed(err, "the nearest value, %s, is more than one step away; they run from %s to %s",
                     nearest, least, most);
}

/* A year, a month or a day names a period. A time of day that holds no value names only an instant. */
static bool names_whole_days(const number_search *s) {
    static const long double half_a_day = 43200e9L; /* in nanoseconds */
    const cf_clock *clock = s->coordinate->clock;
    return clock && s->period_length * (long double)clock->unit > half_a_day;
}

static bool scan_numbers(const data_view *coordinate, const wanted_values *r, h5q_vector *indices,
                         number_search *s, h5q_error *err) {
    *s = (number_search){.coordinate = coordinate,
                         .indices = indices,
                         .nearest_distance = INFINITY,
                         .least = INFINITY,
                         .west = INFINITY,
                         .most = -INFINITY,
                         .nearest_value = NAN,
                         .neighbour = NAN};
    if (!parse_request(s, r, err) || !scan_coordinate(coordinate, take_numbers, s, err)) return false;
    *err = s->failure;
    return h5q_ok(err) && (s->seen || malformed(err, "the coordinate has no values"));
}

static bool search_numbers(const data_view *coordinate, const wanted_values *r, coordinate_match *match,
                           h5q_error *err) {
    number_search s;
    if (!scan_numbers(coordinate, r, NULL, &s, err)) return false;
    if (r->is_range) return match_range(&s, "range", match, err);
    if (names_whole_days(&s) || (s.period_length > 0 && s.inside.count)) {
        match->is_range = match->is_period = s.inside.count > 1;
        return match_range(&s, "period", match, err);
    }
    match->first = s.inside.first;
    return s.inside.count || match_nearest(&s, match, err);
}

static bool search_unordered(const data_view *column, const wanted_values *r, h5q_arena *arena,
                             coordinate_match *match, h5q_error *err) {
    number_search s;
    h5q_vector indices = {0};
    bool is_found = scan_numbers(column, r, &indices, &s, err) &&
                    (indices.count ? h5q_match_indices(&indices, arena, match, err)
                                   : refuse_values(&s, r->is_range ? "range" : NULL, err));
    match->is_range |= indices.count > 1;
    h5q_vector_free(&indices);
    return is_found;
}

/* ---- Indices ---- */

static bool parse_index(const char *text, uint64_t absent, uint64_t length, uint64_t *index, h5q_error *err) {
    *index = *text ? strtoull(text, NULL, 10) : absent;
    return (!text[strspn(text, "0123456789")] && *index < length) ||
           malformed(err, "the dimension has no coordinate, so expected an index from 0 to %" PRIu64,
                     length - 1);
}

static bool search_indices(uint64_t length, const wanted_values *r, coordinate_match *match, h5q_error *err) {
    uint64_t low, high;
    if (!parse_index(r->low, 0, length, &low, err) || !parse_index(r->high, length - 1, length, &high, err))
        return false;
    match->first = h5q_min(low, high);
    match->count = h5q_max(low, high) - match->first + 1;
    return true;
}

/* ---- Names ---- */

typedef struct {
    char text[sizeof(((h5q_error *)0)->what) / 2];
    h5q_nearest_name nearest;
} known_names;

static void list_name(known_names *known, const char *name) {
    size_t used = strlen(known->text);
    snprintf(known->text + used, sizeof known->text - used, "%s%s", used ? ", " : "", name);
    h5q_consider_name(&known->nearest, name);
}

static bool refuse_name(const data_view *view, annotation_list annotations, const char *name,
                        h5q_error *err) {
    known_names known = {.nearest = h5q_seek_name(name)};
    for (unsigned d = 0; d < view->shape.rank; d++)
        if (view->dimension_names[d]) list_name(&known, view->dimension_names[d]);
    for (size_t i = 0; i < view->coordinate_count; i++) {
        const view_coordinate *c = &view->coordinates[i];
        if (c->rank == 1 && h5q_coordinate_of_dimension(view, c->axes[0]) != c) list_name(&known, c->name);
    }
    for (const view_coordinate *c = annotations.items; c < annotations.items + annotations.count; c++)
        if (c->column || !view->dimension_names[c->axes[0]]) list_name(&known, c->name);
    if (!*known.text) return malformed(err, "no dimension has a name; --slice selects by index");
    if (!annotations.count)
        return malformed(err, "there is no such coordinate; expected one of %s", known.text);
    if (!*known.nearest.name)
        return malformed(err, "there is no such column; expected one of %s", known.text);
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "there is no such column");
    h5q_suggest_nearest(&known.nearest, err);
    return false;
}

/* A name that is the view's own comes before "lat" or "lon" as the name of a kind. */
static bool look_up_name(const data_view *view, const char *name, coordinate_match *match) {
    match->coordinate = h5q_coordinate_named(view, name);
    const view_coordinate *c = match->coordinate;
    for (unsigned d = 0; d < view->shape.rank && !(c && strcmp(c->name, name) == 0); d++) {
        if (!view->dimension_names[d] || strcmp(view->dimension_names[d], name) != 0) continue;
        match->coordinate = NULL;
        match->dimension = d;
        return true;
    }
    if (c && c->rank) match->dimension = c->axes[0];
    return c != NULL;
}

bool h5q_find_named_dimension(const data_view *view, const char *name, unsigned *dimension) {
    coordinate_match match = {0};
    bool is_known = look_up_name(view, name, &match) && (!match.coordinate || match.coordinate->rank);
    *dimension = match.dimension;
    return is_known;
}

static bool find_annotation(const data_view *view, const char *name, h5q_arena *arena,
                            coordinate_match *match, h5q_error *err) {
    annotation_list annotations;
    if (!h5q_list_annotations(view, arena, &annotations, err)) return false;
    match->coordinate = h5q_find_annotation(view, annotations, name, err);
    if (!match->coordinate) return refuse_name(view, annotations, name, err);
    match->dimension = match->coordinate->axes[0];
    return true;
}

static bool find_name(const data_view *view, const char *name, h5q_arena *arena, coordinate_match *match,
                      h5q_error *err) {
    if (!look_up_name(view, name, match)) return find_annotation(view, name, arena, match, err);
    return !match->coordinate || match->coordinate->rank == 1 ||
           malformed(err,
                     "that coordinate has %u dimensions; expected one, or a single latitude and "
                     "longitude together",
                     match->coordinate->rank);
}

static bool search(const data_view *view, const wanted_values *r, h5q_arena *arena, coordinate_match *match,
                   h5q_error *err) {
    uint64_t length = view->shape.dims[match->dimension];
    if (!length) return malformed(err, "the dimension is empty");
    if (!match->coordinate) return search_indices(length, r, match, err);
    data_view *coordinate = h5q_open_coordinate(view, match->coordinate, TIMES_AS_NUMBERS, err);
    /* Months since a date are no times, but can still be chosen by their number. */
    h5q_error ignored;
    bool is_numeric = !r->whole[strspn(r->whole, "0123456789.")];
    if (!coordinate && is_numeric)
        coordinate = h5q_open_coordinate(view, match->coordinate, TIMES_AS_STORED, &ignored);
    if (!coordinate) return false;
    h5q_clear(err);
    if (h5q_is_number(coordinate->type) && match->coordinate->table)
        search_unordered(coordinate, r, arena, match, err);
    else if (h5q_is_number(coordinate->type))
        search_numbers(coordinate, r, match, err);
    else if (coordinate->type->type_class == H5Q_STRING)
        h5q_search_labels(coordinate, r, arena, match, err);
    else
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the coordinate holds neither numbers nor text");
    h5q_close_view(coordinate);
    return h5q_ok(err);
}

/* Genes are often indexed by their identifiers, and sought by the symbols that another column has. */
static void suggest_column(const data_view *view, const coordinate_match *failed, const char *label,
                           h5q_arena *arena, h5q_error *err) {
    h5q_error ignored;
    annotation_list list;
    h5q_list_annotations(view, arena, &list, h5q_clear(&ignored));
    for (const view_coordinate *c = list.items; c < list.items + list.count; c++) {
        if (c->axes[0] != failed->dimension) continue;
        data_view *column = h5q_open_coordinate(view, c, TIMES_AS_NUMBERS, &ignored);
        bool has_label = column && column->type->type_class == H5Q_STRING &&
                         h5q_search_labels(column, &(wanted_values){label, label, label, false}, arena,
                                           &(coordinate_match){0}, &ignored);
        h5q_close_view(column);
        if (!has_label) continue;
        h5q_set_error(h5q_clear(err), H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                      "there is no label '%s'; did you mean '%s=%s'?", label, c->name, label);
        return;
    }
}

bool h5q_search_coordinate(const data_view *view, const char *name, const char *wanted, h5q_arena *arena,
                           coordinate_match *match, h5q_error *err) {
    const char *dots = strstr(wanted, "..");
    *match = (coordinate_match){.count = 1, .is_range = dots != NULL};
    if (!find_name(view, name, arena, match, h5q_clear(err))) return false;
    if (!*wanted) return malformed(err, "expected a value, or LOW..HIGH");
    const char *low = dots ? h5q_arena_copy(arena, wanted, (size_t)(dots - wanted), err) : wanted;
    wanted_values values = {wanted, low, dots ? dots + 2 : wanted, dots != NULL};
    if (low && search(view, &values, arena, match, err)) return true;
    if (err->code == H5Q_NOT_FOUND && !dots) suggest_column(view, match, wanted, arena, err);
    return false;
}
