#include "cli/commands/stats/summary.h"

#include "core/base/checked.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <inttypes.h>
#include <math.h>

enum { VALUE_WIDTH = 24 }; /* the longest double */

static bool is_whole(const h5q_type *type) {
    return h5q_batch_native(type) < H5Q_FLOAT32;
}

/* The dataset's indices of the element that holds an extreme, which read the same in JSON. */
static void append_position(h5q_textbuf *t, const summary *s, const extreme *e) {
    uint64_t coordinates[H5Q_MAX_RANK];
    slice_coordinates(s->selected, s->array->shape.rank, e->ordinal, coordinates);
    h5q_json_numbers(&(h5q_json){.out = t}, NULL, coordinates, s->array->shape.rank);
}

/* `spelling` is as for h5q_append_real. */
static void append_number(h5q_textbuf *t, exact_number b, const h5q_type *type, const h5q_type *spelling,
                          bool as_json) {
    if (is_whole(type))
        h5q_text_printf(t, "%s%" PRIu64, b.negative ? "-" : "", b.mantissa << b.shift);
    else
        h5q_append_real(t, h5q_value_of(b, h5q_scale_of(type)), spelling, as_json);
}

/* False, with nothing appended, unless the array holds times and the number is one that can be written. */
static bool append_time(h5q_textbuf *t, const summary *s, long double number, bool as_json) {
    const cf_clock *clock = s->array->clock;
    h5q_error ignored;
    cf_instant instant;
    if (!clock || !h5q_cf_instant_of(clock, number, &instant, h5q_clear(&ignored))) return false;
    char time[CF_TIME_SIZE];
    h5q_cf_format_time(clock->calendar, instant, time);
    h5q_text_printf(t, as_json ? "\"%s\"" : "%s", time);
    return true;
}

static void append_extreme(h5q_textbuf *t, const summary *s, exact_number value, bool as_json) {
    const h5q_type *type = s->column->type;
    if (!append_time(t, s, h5q_value_of(value, h5q_scale_of(type)), as_json))
        append_number(t, value, type, type, as_json);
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
    h5q_text_unsigned(t, h5q_count_values(c));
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
    uint64_t lost = s->statistics->lost, unwritten = s->statistics->unwritten;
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
    bin_list bins = h5q_list_bins(h);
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

static void write_figures(h5q_json *j, const summary *s) {
    const column *c = s->column;
    if (!c->finite.count) {
        static const char *const keys[] = {"min", "max", "mean", "std", "histogram", "min_at", "max_at"};
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) h5q_json_null(j, keys[i]);
        return;
    }
    append_extreme(h5q_json_value(j, "min"), s, c->finite.least, true);
    append_extreme(h5q_json_value(j, "max"), s, c->finite.most, true);
    append_mean(h5q_json_value(j, "mean"), s, true);
    h5q_append_real(h5q_json_value(j, "std"), c->deviation, NULL, true);
    bin_list bins = h5q_list_bins(&c->finite);
    h5q_json_open(j, "histogram", '{');
    append_number(h5q_json_value(j, "start"), bins.start, c->type, NULL, true);
    append_number(h5q_json_value(j, "width"), bins.width, c->type, NULL, true);
    h5q_json_numbers(j, "counts", bins.counts, bins.count);
    h5q_json_close(j, '}');
    append_position(h5q_json_value(j, "min_at"), s, &c->least);
    append_position(h5q_json_value(j, "max_at"), s, &c->most);
}

void write_json_summary(h5q_json *j, const summary *s) {
    const column *c = s->column;
    h5q_textbuf type = {0};
    h5q_append_brief_type(&type, c->type);
    h5q_json_open(j, NULL, '{');
    h5q_json_string(j, "path", s->path);
    h5q_json_string(j, "member", *s->member ? s->member : NULL);
    h5q_json_string(j, "type", h5q_text_string(&type));
    h5q_json_unsigned(j, "count", h5q_count_values(c));
    h5q_json_unsigned(j, "nan", c->nans);
    h5q_json_unsigned(j, "inf", c->infinities);
    h5q_json_unsigned(j, "lost", s->statistics->lost);
    write_figures(j, s);
    h5q_json_unsigned(j, "unwritten", s->statistics->unwritten);
    h5q_json_unsigned(j, "ignored", c->ignored);
    if (s->is_decoded) {
        h5q_json_unsigned(j, "missing", c->missing);
        h5q_json_string(j, "units", s->array->units);
    }
    h5q_json_close(j, '}');
    h5q_text_free(&type);
}
