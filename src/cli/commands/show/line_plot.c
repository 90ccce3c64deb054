/* A line plot. Where a column of it stands for many values, it reaches from the least to the greatest. */
#include "cli/commands/show/braille.h"
#include "cli/commands/show/grid.h"
#include "cli/commands/show/outliers.h"
#include "cli/commands/show/plot.h"
#include "cli/commands/show/svg.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <assert.h>
#include <stdlib.h>

enum { FEWEST_COLUMNS = 10, FIGURE_CELLS = 2000 };

typedef struct {
    const plot *plot;
    plot_axis axis;
    grid grid;
    value_scale scale;
    braille canvas;
} line_plot;

/* The dots from `top` to `bottom` in column `x`. */
typedef struct {
    long x, top, bottom;
} stroke;

static void join_dots(const line_plot *l, long from_x, long from_y, long to_x, long to_y) {
    long steps = labs(to_x - from_x) > labs(to_y - from_y) ? labs(to_x - from_x) : labs(to_y - from_y);
    for (long i = 0; i <= steps; i++) {
        double share = steps ? (double)i / (double)steps : 0;
        set_dot(&l->canvas, from_x + lround(share * (double)(to_x - from_x)),
                from_y + lround(share * (double)(to_y - from_y)));
    }
}

static long x_of(const line_plot *l, size_t cell) {
    size_t last = l->grid.counts[1] - 1, turn = l->axis.is_backwards ? last - cell : cell;
    return (long)((turn * (l->canvas.columns * DOTS_ACROSS - 1) + last / 2) / last);
}

static long y_of(const line_plot *l, double value) {
    double share = share_of(&l->scale, value);
    return lround((l->plot->settings->flips ? share : 1 - share) * (double)(l->canvas.rows * DOTS_DOWN - 1));
}

static stroke stroke_of(const line_plot *l, size_t cell) {
    long least = y_of(l, l->grid.cells[cell].least), most = y_of(l, l->grid.cells[cell].most);
    return (stroke){x_of(l, cell), least < most ? least : most, least < most ? most : least};
}

/* Strokes are joined where they are nearest, and not across a gap. */
static void draw_strokes(const line_plot *l) {
    for (size_t cell = 0; cell < l->grid.counts[1]; cell++) {
        if (!has_value(&l->grid.cells[cell])) continue;
        stroke own = stroke_of(l, cell);
        join_dots(l, own.x, own.top, own.x, own.bottom);
        if (!cell || !has_value(&l->grid.cells[cell - 1])) continue;
        stroke before = stroke_of(l, cell - 1);
        long shared = own.top > before.top ? own.top : before.top;
        if (before.bottom < own.top)
            join_dots(l, before.x, before.bottom, own.x, own.top);
        else if (own.bottom < before.top)
            join_dots(l, before.x, before.top, own.x, own.bottom);
        else
            join_dots(l, before.x, shared, own.x, shared);
    }
}

static size_t choose_ticks(const line_plot *l, tick *ticks) {
    size_t cells = l->grid.counts[1], count = h5q_min(cells, MOST_TICKS);
    assert(count > 1);
    for (size_t i = 0; i < count; i++) {
        size_t turn = i * (cells - 1) / (count - 1), cell = l->axis.is_backwards ? cells - 1 - turn : turn;
        ticks[i] = (tick){(size_t)x_of(l, cell) / DOTS_ACROSS, position_of_cell(l->axis.length, cells, cell)};
    }
    return count;
}

/* The ends of the strokes. Release the values with free(). */
static value_list list_drawn(const line_plot *l) {
    size_t cells = l->grid.counts[1];
    value_list drawn = {must_allocate(2 * cells, sizeof(double)), 0};
    for (const grid_cell *cell = l->grid.cells; cell < l->grid.cells + cells; cell++) {
        if (!has_value(cell)) continue;
        drawn.values[drawn.count++] = cell->least;
        if (cells < l->axis.length) drawn.values[drawn.count++] = cell->most;
    }
    return drawn;
}

static void append_plot(line_plot *l) {
    enum { TOP, MIDDLE, BOTTOM, LABEL_COUNT };
    const plot *p = l->plot;
    h5q_textbuf labels[LABEL_COUNT] = {0};
    size_t margin = 0, middle = l->canvas.rows / 2;
    for (size_t i = 0; i < LABEL_COUNT; i++) {
        double down = (double)i / BOTTOM;
        if (i == MIDDLE || l->scale.low < l->scale.high)
            append_value_label(&labels[i], p, &l->scale, p->settings->flips ? down : 1 - down);
        margin = h5q_max(margin, labels[i].size);
    }
    l->canvas.columns = h5q_max(p->width - h5q_min(margin + AXIS_WIDTH, p->width), FEWEST_COLUMNS);
    /* With as many columns of dots as cells, no column is left out. */
    if (l->grid.counts[1] < l->axis.length)
        l->canvas.columns = h5q_min(l->canvas.columns, l->grid.counts[1] / DOTS_ACROSS);
    l->canvas.dots = must_allocate(l->canvas.rows, l->canvas.columns);
    draw_strokes(l);
    for (size_t row = 0; row < l->canvas.rows; row++) {
        bool has_label = row % middle == 0;
        append_margin(p, has_label ? &labels[row / middle] : &(h5q_textbuf){0}, margin);
        append_dots(p->out, p->terminal, &l->canvas, row);
    }
    tick ticks[MOST_TICKS];
    append_horizontal_axis(p, &l->axis, ticks, choose_ticks(l, ticks), margin, l->canvas.columns);
    for (size_t i = 0; i < LABEL_COUNT; i++) h5q_text_free(&labels[i]);
    free(l->canvas.dots);
}

static void save_line(const line_plot *l) {
    const plot *p = l->plot;
    svg *s = p->figure->svg;
    begin_svg(s, p, WIDE_ASPECT);
    begin_svg_path(s, false);
    size_t cells = l->grid.counts[1];
    for (size_t i = 0; i < cells; i++) {
        const grid_cell *cell = &l->grid.cells[i];
        double across = (double)(l->axis.is_backwards ? cells - 1 - i : i) / (double)(cells - 1);
        for (int end = 0; end < 2 && has_value(cell); end++) {
            double up = share_of(&l->scale, end ? cell->most : cell->least);
            add_svg_point(s, across, p->settings->flips ? 1 - up : up, !end && (!i || !has_value(cell - 1)));
        }
    }
    end_svg_path(s);
    add_svg_axis(s, BOTTOM_SIDE, &l->axis, false);
    const data_view *view = p->frame->view;
    add_svg_scale(
        s, LEFT_SIDE,
        &(svg_scale){l->scale, p->frame->numbers.origin, view->clock, p->settings->flips, view->units});
}

bool draw_line(const plot *p) {
    const frame *f = p->frame;
    /* An odd number of rows has one in the middle, for the label of the middle value. */
    line_plot l = {.plot = p,
                   .axis = open_axis(f->view, &f->part, f->part.axes[0], f->reporter),
                   .canvas.rows = (p->height - 1) | 1};
    orient_horizontally(&l.axis);
    bool is_read;
    do {
        size_t columns = h5q_max(p->width - h5q_min(value_label_room(p), p->width), FEWEST_COLUMNS);
        is_read = reduce_frame(
            f, (size_t[]){1, h5q_min(l.axis.length, p->figure ? FIGURE_CELLS : columns * DOTS_ACROSS)},
            &l.grid);
    } while (is_read && needs_second_pass(p, &l.grid));
    value_list drawn = list_drawn(&l);
    /* A peak is what a line is looked at for, so only one that would flatten all else is cut off. */
    outlier_rule outliers = {.tail = 0.01, .reach = 20, .is_for_counts = holds_counts(f, l.grid.whole.least)};
    l.scale = scale_without_outliers(drawn, p->settings->is_log, outliers);
    bool is_drawn = is_read && settle_scale(p, drawn, &l.scale);
    if (is_drawn) {
        p->figure ? save_line(&l) : append_plot(&l);
        note_uneven_axis(p, &l.axis);
        note_range(p, &l.scale, drawn, &l.grid);
    }
    free(drawn.values);
    free(l.grid.cells);
    close_axis(&l.axis);
    return is_drawn;
}
