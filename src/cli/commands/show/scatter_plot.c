/* Two columns as points, such as the cells of a UMAP. */
#include "cli/commands/show/braille.h"
#include "cli/commands/show/svg.h"
#include "cli/commands/show/ticks.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/model/path_names.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ACROSS, UP, SIDES };

typedef struct {
    const plot *plot;
    double (*points)[SIDES]; /* in the order of the columns' indices */
    uint64_t count;
    unsigned columns[SIDES]; /* of `points` */
    value_scale scales[SIDES];
    h5q_textbuf titles[SIDES];
} scatter_plot;

static void take_numbers(void *context, uint64_t first, const double *numbers, size_t count) {
    memcpy((double *)context + first, numbers, count * sizeof *numbers);
}

/* False for a point that has no place. */
static bool locate(const scatter_plot *s, uint64_t index, double shares[SIDES]) {
    for (unsigned side = 0; side < SIDES; side++) {
        double value = s->points[index][s->columns[side]];
        if (!is_on_scale(value, s->scales[side].is_log)) return false;
        shares[side] = share_of(&s->scales[side], value);
    }
    if (s->plot->settings->flips) shares[UP] = 1 - shares[UP];
    return true;
}

/* A column with no label is named as AnnData names it, such as X_umap1. */
static bool settle_side(scatter_plot *s, unsigned side) {
    const frame *f = s->plot->frame;
    plot_axis a = open_axis(f->view, &f->part, f->part.axes[1], f->reporter);
    unsigned column = s->columns[side] = side != a.is_backwards;
    if (a.coordinate) {
        append_axis_label(&s->titles[side], &a, column);
    } else {
        h5q_append_printable(&s->titles[side], h5q_last_name(f->view->path));
        h5q_text_unsigned(&s->titles[side], index_at(&a, column) + 1);
    }
    close_axis(&a);

    value_scale *scale = &s->scales[side];
    *scale = (value_scale){INFINITY, -INFINITY, s->plot->settings->is_log};
    value_list values = {must_allocate(s->count, sizeof(double)), s->count};
    for (uint64_t i = 0; i < s->count; i++) {
        double value = values.values[i] = s->points[i][column];
        if (!is_on_scale(value, scale->is_log)) continue;
        scale->low = fmin(scale->low, value);
        scale->high = fmax(scale->high, value);
    }
    bool is_settled = settle_scale(s->plot, values, scale);
    free(values.values);
    return is_settled;
}

static void append_plot(scatter_plot *s) {
    const plot *p = s->plot;
    h5q_textbuf labels[MOST_TICKS] = {0};
    braille canvas = {.rows = (p->height - 1) | 1};
    size_t margin = 0, middle = canvas.rows / 2;
    for (size_t i = 0; i <= 2; i++) {
        append_value_label(&labels[i], p, &s->scales[UP],
                           p->settings->flips ? (double)i / 2 : 1 - (double)i / 2);
        margin = h5q_max(margin, labels[i].size);
    }
    canvas.columns = h5q_max(p->width - h5q_min(margin + AXIS_WIDTH, p->width), MOST_TICKS);
    canvas.dots = must_allocate(canvas.rows, canvas.columns);
    double shares[SIDES];
    for (uint64_t i = 0; i < s->count; i++)
        if (locate(s, i, shares))
            set_dot(&canvas, lround(shares[ACROSS] * (double)(canvas.columns * DOTS_ACROSS - 1)),
                    lround((1 - shares[UP]) * (double)(canvas.rows * DOTS_DOWN - 1)));
    h5q_text_printf(p->out, "%s\n", h5q_text_string(&s->titles[UP]));
    for (size_t row = 0; row < canvas.rows; row++) {
        append_margin(p, row % middle == 0 ? &labels[row / middle] : &(h5q_textbuf){0}, margin);
        append_dots(p->out, p->terminal, &canvas, row);
    }
    free(canvas.dots);

    tick ticks[MOST_TICKS];
    for (size_t i = 0; i < MOST_TICKS; i++) {
        ticks[i] = (tick){.offset = i * (canvas.columns - 1) / (MOST_TICKS - 1)};
        labels[i].size = 0;
        append_value_label(&labels[i], p, &s->scales[ACROSS], (double)i / (MOST_TICKS - 1));
    }
    append_labelled_axis(p, labels, &s->titles[ACROSS], ticks, MOST_TICKS, margin, canvas.columns);
}

static void save_plot(scatter_plot *s) {
    svg *out = s->plot->figure->svg;
    /* A margin keeps the outermost points off the frame. */
    const double margin = 0.04;
    for (value_scale *scale = s->scales; scale < s->scales + SIDES; scale++)
        *scale =
            (value_scale){value_at_share(scale, -margin), value_at_share(scale, 1 + margin), scale->is_log};
    begin_svg(out, s->plot, 1);
    begin_svg_path(out, true);
    double shares[SIDES];
    for (uint64_t i = 0; i < s->count; i++)
        if (locate(s, i, shares)) add_svg_point(out, shares[ACROSS], shares[UP], true);
    end_svg_path(out);
    add_svg_scale(out, BOTTOM_SIDE,
                  &(svg_scale){s->scales[ACROSS], .title = h5q_text_string(&s->titles[ACROSS])});
    add_svg_scale(out, LEFT_SIDE,
                  &(svg_scale){s->scales[UP], .is_backwards = s->plot->settings->flips,
                               .title = h5q_text_string(&s->titles[UP])});
}

bool draw_scatter(const plot *p) {
    scatter_plot s = {.plot = p, .count = p->frame->part.dims[0]};
    s.points = must_allocate(s.count, sizeof *s.points);
    bool is_drawn = stream_frame(p->frame, 0, true, take_numbers, s.points) && settle_side(&s, ACROSS) &&
                    settle_side(&s, UP);
    if (is_drawn) {
        p->figure ? save_plot(&s) : append_plot(&s);
        uint64_t drawn = 0;
        for (uint64_t i = 0; i < s.count; i++) drawn += locate(&s, i, (double[SIDES]){0});
        h5q_text_printf(p->out, "%" PRIu64 " points", drawn);
        if (drawn < s.count)
            h5q_text_printf(p->out, "; %" PRIu64 " more have no place on the scales", s.count - drawn);
        h5q_text_char(p->out, '\n');
    }
    free(s.points);
    h5q_text_free(&s.titles[ACROSS]);
    h5q_text_free(&s.titles[UP]);
    return is_drawn;
}
