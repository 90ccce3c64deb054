#include "cli/commands/stats/summary.h"

#include "core/base/checked.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <inttypes.h>
#include <math.h>

enum { VALUE_WIDTH = 24 }; /* the longest double */

static bool is_whole(const h5q_type *type) {
    return h5q_batch_native(type) < H5Q_FLOAT32;
}

static void append_list(h5q_textbuf *t, const uint64_t *counts, size_t size) {
    h5q_text_char(t, '[');
    for (size_t i = 0; i < size; i++) h5q_text_printf(t, "%s%" PRIu64, i ? "," : "", counts[i]);
    h5q_text_char(t, ']');
}

/* The dataset's indices of the element that holds an extreme, which read the same in JSON. */
static void append_position(h5q_textbuf *t, const summary *s, const extreme *e) {
    uint64_t coordinates[H5Q_MAX_RANK];
    slice_coordinates(s->selected, s->array->shape.rank, e->ordinal, coordinates);
    append_list(t, coordinates, s->array->shape.rank);
}

/* `spelling` is as for append_real. */
static void append_binary(h5q_textbuf *t, binary b, const h5q_type *type, const h5q_type *spelling,
                          bool as_json) {
    if (is_whole(type))
        h5q_text_printf(t, "%s%" PRIu64, b.negative ? "-" : "", b.mantissa << b.shift);
    else
        h5q_append_real(t, binary_value(b, scale_of(type)), spelling, as_json);
}

/* False, with nothing appended, unless the array holds times and the number is one that can be written. */
static bool append_time(h5q_textbuf *t, const summary *s, long double number, bool as_json) {
    const cf_clock *clock = s->array->clock;
    h5q_error ignored;
    cf_instant instant;
    if (!clock || !cf_instant_of(clock, number, &instant, h5q_clear(&ignored))) return false;
    char time[CF_TIME_SIZE];
    cf_format_time(clock->calendar, instant, time);
    h5q_text_printf(t, as_json ? "\"%s\"" : "%s", time);
    return true;
}

static void append_extreme(h5q_textbuf *t, const summary *s, binary value, bool as_json) {
    const h5q_type *type = s->column->type;
    if (!append_time(t, s, binary_value(value, scale_of(type)), as_json))
        append_binary(t, value, type, type, as_json);
}

static void append_mean(h5q_textbuf *t, const summary *s, bool as_json) {
    if (!append_time(t, s, s->column->mean, as_json)) h5q_append_real(t, s->column->mean, NULL, as_json);
}

/* ---- For people ---- */

static void append_label(h5q_textbuf *t, const terminal *to, const char *label) {
    h5q_text_spaces(t, 2);
    append_coloured(t, to, FAINT, label);
    h5q_text_spaces(t, h5q_max(6, strlen(label) + 1) - strlen(label));
}

static void append_pair(h5q_textbuf *t, const terminal *to, const char *const labels[2],
                        h5q_textbuf values[2]) {
    for (int i = 0; i < 2; i++) {
        append_label(t, to, labels[i]);
        h5q_text_add(t, h5q_text_string(&values[i]));
        if (i == 0 && values[i].size < VALUE_WIDTH) h5q_text_spaces(t, VALUE_WIDTH - values[i].size);
        h5q_text_free(&values[i]);
    }
    h5q_text_char(t, '\n');
}

static void append_heading(h5q_textbuf *t, const terminal *to, const summary *s) {
    append_coloured(t, to, BOLD, s->path);
    if (*s->member) {
        h5q_text_add(t, " .");
        append_coloured(t, to, BOLD, s->member);
    }
    h5q_text_spaces(t, 2);
    set_colour(t, to, CYAN);
    h5q_append_brief_type(t, s->column->type);
    set_colour(t, to, PLAIN);
    h5q_text_spaces(t, 2);
    h5q_append_shape_summary(t, &(h5q_shape){.is_null = s->array->shape.is_null,
                                             .rank = s->selected->rank,
                                             .dims = s->selected->dims});
    if (s->array->units) {
        h5q_text_add(t, "  [");
        h5q_append_printable(t, s->array->units);
        h5q_text_char(t, ']');
    }
    h5q_text_char(t, '\n');
}

static void append_counts(h5q_textbuf *t, const terminal *to, const summary *s) {
    const column *c = s->column;
    append_label(t, to, "count");
    h5q_text_unsigned(t, count_values(c));
    const char *joint = "of which";
    if (c->missing) {
        h5q_text_printf(t, ", %s %" PRIu64 " missing", joint, c->missing);
        joint = "and";
    }
    if (c->nans || c->infinities) {
        h5q_text_printf(t, ", %s %" PRIu64 " NaN and %" PRIu64 " infinite", joint, c->nans, c->infinities);
        joint = "and";
    }
    if (c->ignored) h5q_text_printf(t, ", %s %" PRIu64 " ignored", joint, c->ignored);
    uint64_t lost = s->survey->lost, unwritten = s->survey->unwritten;
    if (lost) {
        set_colour(t, to, RED);
        h5q_text_printf(t, " (%" PRIu64 " element%s lost)", lost, lost == 1 ? "" : "s");
        set_colour(t, to, PLAIN);
    }
    h5q_text_char(t, '\n');
    if (!unwritten) return;
    append_label(t, to, "");
    set_colour(t, to, YELLOW);
    h5q_text_printf(t, "%" PRIu64 " element%s unwritten, and read as the fill value", unwritten,
                    unwritten == 1 ? " is" : "s are");
    set_colour(t, to, PLAIN);
    h5q_text_char(t, '\n');
}

/* A bin with any value at all shows, so that outliers do. */
static void append_bars(h5q_textbuf *t, const terminal *to, const histogram *h) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    bin_list bins = list_bins(h);
    uint64_t tallest = 1;
    for (size_t i = 0; i < bins.count; i++) tallest = h5q_max(tallest, bins.counts[i]);
    append_label(t, to, "");
    set_colour(t, to, GREEN);
    for (size_t i = 0; i < bins.count; i++)
        h5q_text_add(t, bars[(size_t)ceil((double)bins.counts[i] / (double)tallest * 8)]);
    set_colour(t, to, PLAIN);
    h5q_text_char(t, '\n');
}

static void append_spread(h5q_textbuf *t, const terminal *to, const summary *s) {
    const column *c = s->column;
    h5q_textbuf values[2] = {{0}};
    append_extreme(&values[0], s, c->finite.least, false);
    append_extreme(&values[1], s, c->finite.most, false);
    append_pair(t, to, (const char *[]){"min", "max"}, values);
    if (s->array->shape.rank) {
        append_position(&values[0], s, &c->least);
        append_position(&values[1], s, &c->most);
        append_pair(t, to, (const char *[]){"at", "at"}, values);
    }
    append_mean(&values[0], s, false);
    h5q_append_real(&values[1], c->deviation, NULL, false);
    append_pair(t, to, (const char *[]){"mean", "std"}, values);
    append_bars(t, to, &c->finite);
}

void append_summary(h5q_textbuf *t, const terminal *to, const summary *s) {
    const column *c = s->column;
    append_heading(t, to, s);
    append_counts(t, to, s);
    if (!c->finite.count) return;
    if (is_below(c->finite.least, c->finite.most)) {
        append_spread(t, to, s);
        return;
    }
    append_label(t, to, "value");
    append_extreme(t, s, c->finite.least, false);
    h5q_text_add(t, c->finite.count > 1 ? " (constant)\n" : "\n");
}

/* ---- JSON ---- */

static void append_json_spread(h5q_textbuf *t, const summary *s) {
    const column *c = s->column;
    h5q_text_add(t, ",\"min\":");
    append_extreme(t, s, c->finite.least, true);
    h5q_text_add(t, ",\"max\":");
    append_extreme(t, s, c->finite.most, true);
    h5q_text_add(t, ",\"mean\":");
    append_mean(t, s, true);
    h5q_text_add(t, ",\"std\":");
    h5q_append_real(t, c->deviation, NULL, true);
    bin_list bins = list_bins(&c->finite);
    h5q_text_add(t, ",\"histogram\":{\"start\":");
    append_binary(t, bins.start, c->type, NULL, true);
    h5q_text_add(t, ",\"width\":");
    append_binary(t, bins.width, c->type, NULL, true);
    h5q_text_add(t, ",\"counts\":");
    append_list(t, bins.counts, bins.count);
    h5q_text_char(t, '}');
}

void append_json_summary(h5q_textbuf *t, const summary *s) {
    const column *c = s->column;
    h5q_text_add(t, "{\"path\":");
    h5q_append_json_string(t, s->path);
    h5q_text_add(t, ",\"member\":");
    *s->member ? h5q_append_json_string(t, s->member) : h5q_text_add(t, "null");
    h5q_text_add(t, ",\"type\":\"");
    h5q_append_brief_type(t, c->type);
    h5q_text_printf(t, "\",\"count\":%" PRIu64 ",\"nan\":%" PRIu64 ",\"inf\":%" PRIu64 ",\"lost\":%" PRIu64,
                    count_values(c), c->nans, c->infinities, s->survey->lost);
    if (c->finite.count)
        append_json_spread(t, s);
    else
        h5q_text_add(t, ",\"min\":null,\"max\":null,\"mean\":null,\"std\":null,\"histogram\":null");
    h5q_text_add(t, ",\"min_at\":");
    c->finite.count ? append_position(t, s, &c->least) : h5q_text_add(t, "null");
    h5q_text_add(t, ",\"max_at\":");
    c->finite.count ? append_position(t, s, &c->most) : h5q_text_add(t, "null");
    h5q_text_printf(t, ",\"unwritten\":%" PRIu64 ",\"ignored\":%" PRIu64, s->survey->unwritten, c->ignored);
    if (s->is_decoded) {
        h5q_text_printf(t, ",\"missing\":%" PRIu64 ",\"units\":", c->missing);
        s->array->units ? h5q_append_json_string(t, s->array->units) : h5q_text_add(t, "null");
    }
    h5q_text_char(t, '}');
}
