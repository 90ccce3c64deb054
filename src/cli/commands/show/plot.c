#include "cli/commands/show/plot.h"

#include "cli/commands/show/outliers.h"
#include "cli/commands/show/ticks.h"
#include "core/base/checked.h"

#include <stdlib.h>

/* ---- The scale ---- */

bool needs_second_pass(const plot *p, grid *g) {
    if (p->settings->is_log || !choose_origin(&p->frame->numbers, g->whole.least, g->whole.most))
        return false;
    free(g->cells);
    return true;
}

bool settle_scale(const plot *p, value_list drawn, value_scale *scale) {
    bool is_log = scale->is_log;
    value_list sorted = sorted_on_scale(drawn, is_log);
    h5q_error error;
    h5q_clear(&error);
    if (sorted.count) {
        /* An end that is asked for may lie among the outliers, and the other must then be past it. */
        value_scale whole = {sorted.values[0], sorted.values[sorted.count - 1], is_log};
        if (!apply_range(p->settings, sorted, p->frame->numbers.origin, scale, &error)) {
            *scale = whole;
            apply_range(p->settings, sorted, p->frame->numbers.origin, scale, &error);
        }
    } else {
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS, "has no %s value to draw%s",
                      is_log ? "positive" : "finite",
                      p->frame->frame_count > 1 ? " in its first frame; --slice takes another" : "");
    }
    free(sorted.values);
    if (!h5q_ok(&error)) report_error(p->frame->reporter, p->frame->view->path, &error);
    return h5q_ok(&error);
}

size_t value_label_room(const plot *p) {
    if (p->frame->view->clock) return TIME_LABEL_ROOM;
    return p->frame->numbers.origin != 0 ? LARGE_INTEGER_ROOM : VALUE_LABEL_ROOM;
}

void append_value_label(h5q_textbuf *out, const plot *p, const value_scale *scale, double share) {
    append_tick(out, p->frame->numbers.origin + value_at_share(scale, share), scale->high - scale->low,
                p->frame->view->clock);
}

/* ---- Axes ---- */

void append_margin(const plot *p, const h5q_textbuf *label, size_t margin) {
    h5q_text_spaces(p->out, margin - display_width(label->data, label->size));
    h5q_text_append(p->out, label->data, label->size);
    append_coloured(p->out, p->terminal, FAINT, label->size ? " ┤" : " │");
}

typedef struct {
    h5q_textbuf words;
    size_t start, end; /* columns of the line */
    bool is_shown;
} tick_label;

/* Centred on its tick, but within the line. */
static void lay_out_label(const plot *p, tick t, size_t left, tick_label *label) {
    size_t width = display_width(label->words.data, label->words.size), centre = left + t.offset;
    label->start = centre - h5q_min(width / 2, centre);
    label->start = h5q_min(label->start, p->width - h5q_min(width, p->width));
    label->end = label->start + width;
}

/* The ends come first, then the middle, and then those between. */
static void choose_labels(tick_label *labels, size_t count) {
    enum { GAP = 2 };
    size_t order[MOST_TICKS] = {0, count - 1, count / 2, 1, count - 2};
    for (size_t i = 0; i < count; i++) {
        tick_label *next = &labels[order[i]];
        bool has_room = true;
        for (const tick_label *other = labels; other < labels + count; other++)
            if (other != next && other->is_shown)
                has_room &= other->end + GAP <= next->start || next->end + GAP <= other->start;
        next->is_shown = has_room;
    }
}

static void append_rule(const plot *p, const tick *ticks, const tick_label *labels, size_t count,
                        size_t columns) {
    set_colour(p->out, p->terminal, FAINT);
    h5q_text_add(p->out, " └");
    for (size_t column = 0; column < columns; column++) {
        bool has_tick = false;
        for (size_t i = 0; i < count; i++) has_tick |= labels[i].is_shown && ticks[i].offset == column;
        h5q_text_add(p->out, has_tick ? "┬" : "─");
    }
    set_colour(p->out, p->terminal, PLAIN);
    h5q_text_char(p->out, '\n');
}

void append_horizontal_axis(const plot *p, const plot_axis *a, const tick *ticks, size_t count, size_t margin,
                            size_t columns) {
    h5q_textbuf words[MOST_TICKS] = {0}, title = {0};
    for (size_t i = 0; i < count; i++) append_axis_label(&words[i], a, ticks[i].position);
    append_axis_title(&title, a);
    append_labelled_axis(p, words, &title, ticks, count, margin, columns);
}

void append_labelled_axis(const plot *p, h5q_textbuf *words, h5q_textbuf *title, const tick *ticks,
                          size_t count, size_t margin, size_t columns) {
    size_t left = margin + AXIS_WIDTH;
    tick_label labels[MOST_TICKS] = {0};
    for (size_t i = 0; i < count; i++) {
        labels[i].words = words[i];
        lay_out_label(p, ticks[i], left, &labels[i]);
    }
    choose_labels(labels, count);
    h5q_text_spaces(p->out, margin);
    append_rule(p, ticks, labels, count, columns);
    for (size_t i = 0, used = 0; i < count; i++) {
        if (labels[i].is_shown && labels[i].start >= used) {
            h5q_text_spaces(p->out, labels[i].start - used);
            h5q_text_append(p->out, labels[i].words.data, labels[i].words.size);
            used = labels[i].end;
        }
        h5q_text_free(&labels[i].words);
    }
    h5q_text_char(p->out, '\n');

    size_t width = display_width(title->data, title->size);
    h5q_text_spaces(p->out, left + (columns - h5q_min(width, columns)) / 2);
    h5q_text_printf(p->out, "%s\n", h5q_text_string(title));
    h5q_text_free(title);
}

/* ---- Notes ---- */

void note_range(const plot *p, const value_scale *scale, value_list drawn, const grid *g) {
    enum { CLOSE_RATIO = 1000 };
    bool is_clipped = false;
    for (size_t i = 0; i < drawn.count; i++)
        is_clipped |= drawn.values[i] < scale->low || drawn.values[i] > scale->high;
    long double least = p->frame->numbers.origin + g->whole.least,
                most = p->frame->numbers.origin + g->whole.most;
    /* Values that lie close together need the digits that tell them apart. */
    double span = g->whole.most - g->whole.least;
    if (p->frame->view->clock || !(span < fabsl(least) / CLOSE_RATIO)) span = 0;
    const cf_clock *clock = p->frame->view->clock;
    h5q_text_add(p->out, "values run from ");
    append_tick(p->out, least, span, clock);
    h5q_text_add(p->out, " to ");
    append_tick(p->out, most, span, clock);
    if (is_clipped) h5q_text_add(p->out, ", beyond the scale");
    if (is_clipped && !looks_at_values(p->settings)) h5q_text_add(p->out, "; see --range, --log, --ignore");
    h5q_text_char(p->out, '\n');
}

void note_uneven_axis(const plot *p, const plot_axis *a) {
    if (!is_uneven(a)) return;
    append_axis_title(p->out, a);
    h5q_text_add(p->out, " is not evenly spaced, but is drawn so\n");
}
