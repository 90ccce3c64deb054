#include "cli/commands/show/axis.h"

#include "cli/commands/show/grid.h"
#include "cli/commands/show/ticks.h"
#include "cli/input/labels.h"
#include "cli/report/terminal.h"
#include "toolkit/decode/place.h"
#include "toolkit/text/printable.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { WIDEST_LABEL = 20 };

/* ---- Reading coordinates ---- */

static bool is_quantity_view(const data_view *view) {
    return view->type->type_class == H5Q_INTEGER || view->type->type_class == H5Q_FLOAT;
}

typedef struct {
    number_source source;
    double number;
} number_reader;

static bool take_number(void *context, const h5q_slab *slab) {
    number_reader *reader = context;
    load_numbers(&reader->source, slab, 0, 1, &reader->number);
    return true;
}

/* NaN if it is missing or cannot be read. */
static double number_at(const data_view *coordinate, const uint64_t *indices) {
    if (!is_quantity_view(coordinate)) return NAN;
    h5q_axis axes[H5Q_MAX_RANK];
    for (unsigned d = 0; d < coordinate->shape.rank; d++)
        axes[d] = (h5q_axis){.range = {indices[d], 1, 1, 1}};
    number_reader reader = {{.value.type = coordinate->type, .element_size = coordinate->type->size}, NAN};
    h5q_consumer consumer = {.size = sizeof consumer, .context = &reader, .finish = take_number};
    h5q_error ignored;
    scan_views(&coordinate, 1, axes, &consumer, &ignored);
    return reader.number;
}

static uint64_t index_at(const plot_axis *a, uint64_t place) {
    const h5q_range *range = &a->frame->part.ranges[a->dimension];
    return range->start + place * range->stride;
}

static double coordinate_at(const plot_axis *a, uint64_t place) {
    return a->coordinate ? number_at(a->coordinate, &(uint64_t){index_at(a, place)}) : (double)NAN;
}

static data_view *open_or_warn(const frame *f, const view_coordinate *c) {
    h5q_error error, ignored;
    data_view *opened = open_coordinate(f->view, c, TIMES_AS_NUMBERS, &error);
    if (opened) return opened;
    opened = open_coordinate(f->view, c, TIMES_AS_STORED, &ignored);
    complain("%s: warning: %s: %s; %s", f->reporter->file, c->path, error.what,
             opened ? "its axis has the stored numbers" : "its axis has indices");
    return opened;
}

plot_axis open_axis(const frame *f, unsigned dimension) {
    plot_axis a = {.frame = f,
                   .dimension = dimension,
                   .length = f->part.ranges[dimension].count,
                   .name = f->view->dimension_names[dimension],
                   .is_backwards = is_reversed(&f->part, dimension)};
    const view_coordinate *c = coordinate_of_dimension(f->view, dimension);
    if (c) a.coordinate = open_or_warn(f, c);
    a.first = coordinate_at(&a, 0);
    a.last = coordinate_at(&a, a.length - 1);
    return a;
}

void close_axis(plot_axis *a) {
    close_view(a->coordinate);
}

/* ---- Directions ---- */

static bool grows_downwards(const data_view *coordinate) {
    char *positive = h5q_read_string_attribute(coordinate->object, "positive", NULL);
    bool is_down = positive && strcasecmp(positive, "down") == 0;
    free(positive);
    return is_down;
}

/* How much a latitude of several dimensions grows from the axis's first element to its last; or NaN. */
static double northward_change(const plot_axis *a) {
    const frame *f = a->frame;
    double change = NAN;
    for (size_t i = 0; isnan(change) && i < f->view->coordinate_count; i++) {
        const view_coordinate *c = &f->view->coordinates[i];
        h5q_error ignored;
        data_view *opened = c->rank > 1 ? open_coordinate(f->view, c, TIMES_AS_STORED, &ignored) : NULL;
        if (opened && is_latitude(opened)) {
            uint64_t first[H5Q_MAX_RANK], last[H5Q_MAX_RANK];
            for (unsigned d = 0; d < c->rank; d++) {
                const h5q_range *range = &f->part.ranges[c->axes[d]];
                bool is_own = c->axes[d] == a->dimension;
                first[d] = is_own ? index_at(a, 0) : range->start + range->count / 2 * range->stride;
                last[d] = is_own ? index_at(a, a->length - 1) : first[d];
            }
            change = number_at(opened, last) - number_at(opened, first);
        }
        close_view(opened);
    }
    return change;
}

static bool has_direction(const plot_axis *a) {
    return a->first < a->last || a->first > a->last;
}

/* The ends of a longitude that crosses the date line say nothing, so its first step decides. */
void orient_horizontally(plot_axis *a) {
    enum { FULL_CIRCLE = 360 };
    if (!has_direction(a)) return;
    a->is_backwards = a->first > a->last;
    if (is_longitude(a->coordinate))
        a->is_backwards = remainder(coordinate_at(a, 1) - a->first, FULL_CIRCLE) < 0;
}

void orient_map(plot_axis *vertical, plot_axis *horizontal) {
    if (is_longitude(vertical->coordinate) && is_latitude(horizontal->coordinate)) {
        plot_axis longitude = *vertical;
        *vertical = *horizontal;
        *horizontal = longitude;
    }
    orient_horizontally(horizontal);
    double northward = northward_change(vertical);
    if (northward > 0 || northward < 0)
        vertical->is_backwards = northward > 0;
    else if (has_direction(vertical))
        vertical->is_backwards = (vertical->last > vertical->first) != grows_downwards(vertical->coordinate);
}

/* ---- Labels ---- */

static void append_text_label(h5q_textbuf *out, const data_view *coordinate, uint64_t index) {
    labels one = {0};
    h5q_error ignored;
    size_t start = out->size;
    if (load_labels(coordinate, &(h5q_axis){.range = {index, 1, 1, 1}}, &one, &ignored))
        h5q_append_printable(out, h5q_text_string(&one.bytes));
    else
        h5q_text_char(out, '?');
    abridge(out, start, WIDEST_LABEL);
    free_labels(&one);
}

void append_axis_label(h5q_textbuf *out, const plot_axis *a, uint64_t place) {
    if (!a->coordinate) {
        h5q_text_unsigned(out, index_at(a, place));
        return;
    }
    if (!is_quantity_view(a->coordinate)) {
        append_text_label(out, a->coordinate, index_at(a, place));
        return;
    }
    double value = coordinate_at(a, place);
    if (isnan(value))
        h5q_text_char(out, '?');
    else
        append_tick(out, value, fabs(a->last - a->first), a->coordinate->clock);
}

void append_axis_name(h5q_textbuf *out, const plot_axis *a) {
    if (a->name)
        h5q_append_printable(out, a->name);
    else
        h5q_text_printf(out, "dim%u", a->dimension);
}

void append_axis_title(h5q_textbuf *out, const plot_axis *a) {
    append_axis_name(out, a);
    if (a->name && !a->coordinate) h5q_text_add(out, " [index]");
    if (!a->coordinate || !a->coordinate->units || a->coordinate->clock) return;
    h5q_text_add(out, " [");
    h5q_append_printable(out, a->coordinate->units);
    h5q_text_char(out, ']');
}

bool is_uneven(const plot_axis *a) {
    enum { PROBES = 8, TOLERATED_SHARE = 50 };
    for (size_t i = 1; i < PROBES; i++) {
        uint64_t place = first_in_cell(a->length, PROBES, i);
        double even = a->first + (a->last - a->first) * (double)place / (double)(a->length - 1);
        if (fabs(coordinate_at(a, place) - even) * TOLERATED_SHARE > fabs(a->last - a->first)) return true;
    }
    return false;
}
