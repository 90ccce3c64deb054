#include "cli/commands/show/axis_labels.h"

#include "cli/commands/show/grid.h"
#include "cli/commands/show/ticks.h"
#include "cli/input/labels.h"
#include "cli/report/terminal.h"
#include "toolkit/text/printable.h"

#include <math.h>

enum { WIDEST_LABEL = 20 };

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

void append_axis_label(h5q_textbuf *out, const plot_axis *a, uint64_t position) {
    if (!a->coordinate) {
        h5q_text_unsigned(out, index_at(a, position));
        return;
    }
    if (!has_numeric_coordinate(a)) {
        append_text_label(out, a->coordinate, index_at(a, position));
        return;
    }
    long double value = coordinate_at(a, position);
    if (isnan(value))
        h5q_text_char(out, '?');
    else
        append_tick(out, value, (double)fabsl(a->last - a->first), a->coordinate->clock);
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
        uint64_t position = first_in_cell(a->length, PROBES, i);
        long double even =
            a->first + (a->last - a->first) * (long double)position / (long double)(a->length - 1);
        if (fabsl(coordinate_at(a, position) - even) * TOLERATED_SHARE > fabsl(a->last - a->first))
            return true;
    }
    return false;
}
