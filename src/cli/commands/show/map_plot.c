/* A plane as a map of colours, with a colour bar at its right. */
#include "cli/commands/show/grid.h"
#include "cli/commands/show/map_picture.h"
#include "cli/commands/show/outliers.h"
#include "cli/commands/show/pixels.h"
#include "cli/commands/show/plot.h"
#include "cli/picture/colour_map.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum { BAR_GAP = 2, BAR_WIDTH = 2, LABEL_SLACK = 2, FEWEST_COLUMNS = 10, FEWEST_ROWS = 5 };
/* A figure takes its scale from up to this many cells along each side. */
enum { FIGURE_CELLS = 500 };

typedef struct {
    const plot *plot;
    plot_axis vertical, horizontal;
    bool is_transposed;   /* the frame's rows run up and down */
    size_t columns, rows; /* of characters */
    size_t pixel_rows;
    grid grid;
    bool shows_peaks; /* of the cells, rather than their means */
    value_list drawn; /* for each cell, or NaN */
    value_scale scale;
    bool is_in_colour;
    grid channels[COLOURS]; /* for a terminal, if it is */
} map_plot;

/* ---- Size ---- */

static size_t width_of_label(const plot_axis *a, uint64_t position) {
    h5q_textbuf label = {0};
    append_axis_label(&label, a, position);
    size_t width = display_width(label.data, label.size);
    h5q_text_free(&label);
    return width;
}

/* Elements are square, unless that would leave a side under a third of its room. */
static void choose_size(map_plot *m) {
    enum { LEAST_SHARE = 3, CHARACTER_ASPECT = 2 };
    const plot *p = m->plot;
    if (p->figure) {
        m->columns = m->pixel_rows = FIGURE_CELLS;
        return;
    }
    const plot_axis *v = &m->vertical;
    size_t labels = h5q_max(width_of_label(v, v->length / 2),
                            h5q_max(width_of_label(v, 0), width_of_label(v, v->length - 1)));
    size_t beside = labels + LABEL_SLACK + AXIS_WIDTH + BAR_GAP + BAR_WIDTH + value_label_room(p);
    double room = (double)h5q_max(p->width - h5q_min(beside, p->width), FEWEST_COLUMNS);
    /* The notes on reduction and on other frames together need one more line than is kept free. */
    bool may_be_reduced = v->length > p->height || (double)m->horizontal.length > room;
    double height = (double)(p->height - (may_be_reduced && p->frame->frame_count > 1));
    double columns_per_row = CHARACTER_ASPECT * (double)m->horizontal.length / (double)v->length;
    m->columns = (size_t)lround(fmax(fmin(room, height * columns_per_row), room / LEAST_SHARE));
    m->rows =
        (size_t)lround(fmax(fmin(height, room / columns_per_row), fmax(height / LEAST_SHARE, FEWEST_ROWS)));
    m->pixel_rows = m->rows * pixels_in_character(p->terminal);
}

static size_t cells_along(const map_plot *m, const plot_axis *a) {
    size_t cells = h5q_min(a->length, a == &m->vertical ? m->pixel_rows : m->columns);
    assert(cells > 1);
    return cells;
}

/* ---- Values ---- */

/* A cell of counts shows its greatest value. Choosing between that and the least in every cell would turn
 * noise into speckle, so the least is taken only if it is an outlier below, and further out. */
static void choose_peaks(map_plot *m) {
    size_t count = m->grid.counts[0] * m->grid.counts[1];
    value_list extremes = {must_allocate(2 * count, sizeof(double)), 0};
    for (const grid_cell *cell = m->grid.cells; cell < m->grid.cells + count; cell++) {
        if (isfinite(cell->least)) extremes.values[extremes.count++] = cell->least;
        if (isfinite(cell->most)) extremes.values[extremes.count++] = cell->most;
    }
    sort_values(&extremes);
    double lowest_usual = -INFINITY, median = 0;
    if (extremes.count) {
        double low = percentile_of(extremes, 1), high = percentile_of(extremes, 75);
        lowest_usual = low - (high - low);
        median = percentile_of(extremes, 50);
    }
    free(extremes.values);
    for (size_t i = 0; i < count; i++) {
        const grid_cell *cell = &m->grid.cells[i];
        bool is_trough = cell->least < lowest_usual && median - cell->least > cell->most - median;
        m->drawn.values[i] = is_trough ? cell->least : cell->most;
        if (!has_value(cell)) m->drawn.values[i] = NAN;
    }
}

static void choose_values(map_plot *m) {
    size_t count = m->grid.counts[0] * m->grid.counts[1];
    m->drawn = (value_list){must_allocate(count, sizeof(double)), count};
    m->shows_peaks = holds_counts(m->plot->frame, m->grid.whole.least);
    if (m->shows_peaks) choose_peaks(m);
    for (size_t i = 0; !m->shows_peaks && i < count; i++)
        m->drawn.values[i] = has_value(&m->grid.cells[i]) ? mean_of(&m->grid.cells[i]) : (double)NAN;
}

/* The range, without outliers, of the cells' least values or of their greatest. */
static value_scale scale_of_extremes(const map_plot *m, bool of_greatest, outlier_rule rule) {
    value_list extremes = {must_allocate(m->drawn.count, sizeof(double)), m->drawn.count};
    for (size_t i = 0; i < extremes.count; i++)
        extremes.values[i] = of_greatest ? m->grid.cells[i].most : m->grid.cells[i].least;
    value_scale scale = scale_without_outliers(extremes, m->plot->settings->is_log, rule);
    free(extremes.values);
    return scale;
}

/* The eye tells few colours apart, so a map can spare little of its scale for the tails. A few hot pixels are
 * the peaks of many cells, so those are judged harshly. But a spot that fills whole cells raises their least
 * values too, and stays on the scale. */
static value_scale default_scale(const map_plot *m) {
    outlier_rule for_points = {.tail = 0.1, .reach = 2, .is_for_counts = m->shows_peaks};
    outlier_rule for_areas = {.tail = 0.01, .reach = 0.5, .is_for_counts = m->shows_peaks};
    bool is_log = m->plot->settings->is_log;
    double top_of_spots = scale_of_extremes(m, false, for_areas).high;
    if (m->shows_peaks) {
        value_scale peaks = scale_without_outliers(m->drawn, is_log, for_points);
        return (value_scale){fmin(peaks.low, scale_without_outliers(m->drawn, is_log, for_areas).low),
                             fmax(peaks.high, top_of_spots), is_log};
    }

    /* One gap mark is enough to spoil a mean, so the scale is that of the cells which hold no outlier. */
    double floor_of_hollows = scale_of_extremes(m, true, for_areas).low;
    double relief =
        fmax(top_of_spots - floor_of_hollows, 0); /* a smooth peak rises further within its cell */
    double lowest = fmin(scale_of_extremes(m, false, for_points).low, floor_of_hollows - relief);
    double highest = fmax(scale_of_extremes(m, true, for_points).high, top_of_spots + relief);
    value_scale scale = {INFINITY, -INFINITY, is_log};
    for (size_t i = 0; i < m->drawn.count; i++) {
        const grid_cell *cell = &m->grid.cells[i];
        double mean = m->drawn.values[i];
        bool has_outlier = cell->most > highest || (cell->least < lowest && is_on_scale(cell->least, is_log));
        if (has_outlier || !is_on_scale(mean, is_log)) continue;
        scale = (value_scale){fmin(scale.low, mean), fmax(scale.high, mean), is_log};
    }
    return scale.low <= scale.high ? scale : scale_without_outliers(m->drawn, is_log, for_points);
}

/* The cell along an axis that the `index`-th of `pixels` shows. */
static size_t cell_at(const map_plot *m, const plot_axis *a, size_t index, size_t pixels) {
    size_t cells = cells_along(m, a), turn = (2 * index + 1) * cells / (2 * pixels);
    return a->is_backwards ? cells - 1 - turn : turn;
}

static pixel shade_at(const map_plot *m, size_t pixel_row, size_t column) {
    size_t down = cell_at(m, &m->vertical, pixel_row, m->pixel_rows);
    size_t across = cell_at(m, &m->horizontal, column, m->columns);
    size_t width = m->grid.counts[1],
           index = m->is_transposed ? across * width + down : down * width + across;
    if (!m->is_in_colour) return shade_of(&m->scale, m->drawn.values[index]);
    pixel levels = 0;
    for (const grid *g = m->channels; g < m->channels + COLOURS; g++)
        levels =
            levels << 8 | (has_value(&g->cells[index]) ? level_of(&m->scale, mean_of(&g->cells[index])) : 0);
    return IS_RGB | levels;
}

/* Bytes, and floats from 0 to 1, have a range by custom. */
static value_scale scale_of_colours(const map_plot *m) {
    const grid_cell *whole = &m->grid.whole;
    bool is_log = m->plot->settings->is_log;
    if (is_log) return default_scale(m);
    if (m->plot->frame->numbers.value.type->native == H5Q_UINT8) return (value_scale){0, UINT8_MAX, false};
    return (value_scale){fmin(whole->least, 0), whole->most <= 1 ? 1 : whole->most, false};
}

static bool reduce_channels(map_plot *m) {
    frame one = *m->plot->frame;
    one.channel_count = 0;
    for (grid *g = m->channels; g < m->channels + COLOURS;
         g++, one.part.ranges[one.channel_dimension].start++)
        if (!reduce_frame(&one, m->grid.counts, g)) return false;
    return true;
}

/* ---- Drawing ---- */

/* Ticks for an axis of `characters`, each of `depth` pixels. They are in the middle of their cells. */
static size_t choose_ticks(const map_plot *m, const plot_axis *a, size_t characters, size_t depth,
                           tick *ticks) {
    size_t cells = cells_along(m, a), pixels = characters * depth;
    size_t count = h5q_min(cells, characters >= 2 * MOST_TICKS ? MOST_TICKS : 3);
    for (size_t i = 0; i < count; i++) {
        size_t turn = i * (cells - 1) / (count - 1), cell = a->is_backwards ? cells - 1 - turn : turn;
        ticks[i] =
            (tick){(2 * turn + 1) * pixels / (2 * cells) / depth, position_of_cell(a->length, cells, cell)};
    }
    return count;
}

static void append_bar(const map_plot *m, size_t row) {
    const plot *p = m->plot;
    size_t depth = pixels_in_character(p->terminal);
    bool is_constant = m->scale.low == m->scale.high;
    pixel shades[2 * BAR_WIDTH];
    for (size_t i = 0; i < depth * BAR_WIDTH; i++) {
        size_t pixel_row = row * depth + i / BAR_WIDTH;
        shades[i] = shade_at_share(is_constant ? 0.5 : 1 - (double)pixel_row / (double)(m->pixel_rows - 1));
    }
    h5q_text_spaces(p->out, BAR_GAP);
    append_pixels(p->out, p->terminal, shades, BAR_WIDTH);
    bool is_end = row == 0 || row == m->rows - 1;
    if (row == m->rows / 2 || (is_end && !is_constant)) {
        h5q_text_char(p->out, ' ');
        append_value_label(p->out, p, &m->scale, 1 - (double)row / (double)(m->rows - 1));
    }
}

static void append_plot(const map_plot *m) {
    const plot *p = m->plot;
    size_t depth = pixels_in_character(p->terminal), margin = 0;
    tick ticks[MOST_TICKS];
    h5q_textbuf *labels = must_allocate(m->rows, sizeof *labels);
    for (size_t i = 0, count = choose_ticks(m, &m->vertical, m->rows, depth, ticks); i < count; i++) {
        h5q_textbuf *label = &labels[ticks[i].offset];
        label->size = 0;
        append_axis_label(label, &m->vertical, ticks[i].position);
        margin = h5q_max(margin, display_width(label->data, label->size));
    }
    append_axis_title(p->out, &m->vertical);
    h5q_text_char(p->out, '\n');
    pixel *shades = must_allocate(depth * m->columns, sizeof *shades);
    for (size_t row = 0; row < m->rows; row++) {
        append_margin(p, &labels[row], margin);
        h5q_text_free(&labels[row]);
        for (size_t i = 0; i < depth * m->columns; i++)
            shades[i] = shade_at(m, row * depth + i / m->columns, i % m->columns);
        append_pixels(p->out, p->terminal, shades, m->columns);
        if (!m->is_in_colour) append_bar(m, row);
        h5q_text_char(p->out, '\n');
    }
    free(shades);
    free(labels);
    size_t count = choose_ticks(m, &m->horizontal, m->columns, 1, ticks);
    append_horizontal_axis(p, &m->horizontal, ticks, count, margin, m->columns);
}

static void note_reduction(const map_plot *m) {
    uint64_t down = h5q_divide_up(m->vertical.length, cells_along(m, &m->vertical));
    uint64_t across = h5q_divide_up(m->horizontal.length, cells_along(m, &m->horizontal));
    bool is_colour = m->plot->frame->channel_count > 0 && !m->is_in_colour;
    if (is_colour) h5q_text_add(m->plot->out, "the brightness of a colour image");
    if (down > 1 || across > 1)
        h5q_text_printf(m->plot->out, "%seach point is the %s of up to %" PRIu64 "x%" PRIu64 " values",
                        is_colour ? "; " : "", m->shows_peaks ? "peak" : "mean", down, across);
    if (is_colour || down > 1 || across > 1) h5q_text_char(m->plot->out, '\n');
}

bool draw_map(const plot *p) {
    const slice *part = &p->frame->part;
    map_plot m = {.plot = p,
                  .vertical = open_axis(p->frame->view, part, part->axes[0], p->frame->reporter),
                  .horizontal = open_axis(p->frame->view, part, part->axes[1], p->frame->reporter)};
    orient_map(&m.vertical, &m.horizontal);
    if (p->settings->flips) m.vertical.is_backwards = !m.vertical.is_backwards;
    m.is_transposed = m.vertical.dimension != part->axes[0];
    m.is_in_colour = is_rgb(p->frame) && (p->figure || p->terminal->has_colour);
    bool is_drawn;
    do {
        choose_size(&m);
        size_t counts[2];
        counts[m.is_transposed] = cells_along(&m, &m.vertical);
        counts[!m.is_transposed] = cells_along(&m, &m.horizontal);
        is_drawn = reduce_frame(p->frame, counts, &m.grid);
    } while (is_drawn && needs_second_pass(p, &m.grid));
    if (is_drawn) {
        choose_values(&m);
        m.scale = m.is_in_colour ? scale_of_colours(&m) : default_scale(&m);
        is_drawn = settle_scale(p, m.drawn, &m.scale);
    }
    if (is_drawn && p->figure) is_drawn = save_map(p, &m.vertical, &m.horizontal, &m.scale);
    if (is_drawn && !p->figure && m.is_in_colour) is_drawn = reduce_channels(&m);
    if (is_drawn && !p->figure) {
        append_plot(&m);
        note_reduction(&m);
    }
    if (is_drawn) {
        note_uneven_axis(p, &m.vertical);
        note_uneven_axis(p, &m.horizontal);
        note_range(p, &m.scale, m.drawn, &m.grid);
    }
    free(m.drawn.values);
    free(m.grid.cells);
    for (size_t i = 0; i < COLOURS; i++) free(m.channels[i].cells);
    close_axis(&m.vertical);
    close_axis(&m.horizontal);
    return is_drawn;
}
