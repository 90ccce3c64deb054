#include "cli/commands/ls/table.h"

#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"

#include <stdlib.h>

enum { PAGE_ROWS = 4096, PAGE_BYTES = 4 << 20, GAP = 2, NARROWEST_NAMES = 12, WIDEST_NAMES = 64 };

static const char *const headings[CELL_COUNT] = {
    [GUIDE] = "",      [NAME] = "NAME", [TYPE] = "TYPE",     [SHAPE] = "SHAPE",
    [UNITS] = "UNITS", [SIZE] = "SIZE", [CHUNKS] = "CHUNKS", [FILTERS] = "FILTERS",
    [RATIO] = "RATIO", [REMARK] = "",   [LOWER_GUIDE] = ""};

typedef struct {
    size_t starts[CELL_COUNT]; /* in the table's `strings` */
    colour colour;
} stored_row;

typedef struct {
    size_t name_width; /* with the guide */
    cell last;         /* RATIO, or SIZE if storage is told on a line of its own */
} layout;

struct table {
    output *out;
    const terminal *terminal;
    stored_row rows[PAGE_ROWS];
    size_t row_count;
    h5q_textbuf strings;
    size_t widths[CELL_COUNT]; /* 0 for a column that is empty so far; that of NAME includes the guide */
    h5q_textbuf heading;       /* as last written */
};

typedef struct {
    const char *cells[CELL_COUNT];
    colour colour;
} line;

static line line_of(const table *t, const stored_row *row) {
    line l = {.colour = row->colour};
    for (cell c = GUIDE; c < CELL_COUNT; c++) l.cells[c] = t->strings.data + row->starts[c];
    return l;
}

static size_t width_of(const char *string) {
    return display_width(string, strlen(string));
}

static size_t name_width(const line *l) {
    return width_of(l->cells[GUIDE]) + width_of(l->cells[NAME]);
}

/* ---- Choosing a layout ---- */

static layout fit_layout(const table *t, cell last, size_t *excess) {
    size_t details = 0, names = t->widths[NAME], width = t->terminal->width;
    for (cell c = TYPE; c <= last; c++) details += t->widths[c] ? GAP + t->widths[c] : 0;
    size_t room = h5q_max(width - h5q_min(details, width), NARROWEST_NAMES);
    for (size_t i = 0; i < t->row_count; i++) {
        line l = line_of(t, &t->rows[i]);
        if (*l.cells[TYPE]) room = h5q_max(room, width_of(l.cells[LOWER_GUIDE]));
    }
    names = h5q_min(names, room);
    *excess = names + details - h5q_min(names + details, width);
    return (layout){names, last};
}

static size_t count_extra_lines(const table *t, layout how) {
    size_t count = 0;
    for (size_t i = 0; i < t->row_count; i++) {
        line l = line_of(t, &t->rows[i]);
        if (!*l.cells[TYPE]) continue;
        count += name_width(&l) > how.name_width;
        count += how.last < CHUNKS && *l.cells[CHUNKS];
    }
    return count;
}

/* Where a terminal is too narrow, either long names or the storage columns get lines of their own. */
static layout choose_layout(const table *t) {
    if (!t->terminal->is_terminal) return (layout){h5q_min(t->widths[NAME], WIDEST_NAMES), RATIO};
    size_t excess;
    layout folded = fit_layout(t, SIZE, &excess), whole = fit_layout(t, RATIO, &excess);
    return excess || count_extra_lines(t, folded) < count_extra_lines(t, whole) ? folded : whole;
}

/* ---- Writing ---- */

static void append_in(const table *t, h5q_textbuf *out, colour c, const char *string) {
    if (*string) append_coloured(out, t->terminal, c, string);
}

static void start_lower_line(const table *t, h5q_textbuf *out, const line *l) {
    h5q_text_char(out, '\n');
    append_in(t, out, FAINT, l->cells[LOWER_GUIDE]);
}

static void append_columns(const table *t, h5q_textbuf *out, const line *l, layout how) {
    size_t used = name_width(l);
    if (used > how.name_width && t->terminal->is_terminal) {
        start_lower_line(t, out, l);
        used = width_of(l->cells[LOWER_GUIDE]);
    }
    size_t padding = how.name_width - h5q_min(used, how.name_width);
    for (cell c = TYPE; c <= how.last; c++) {
        if (!t->widths[c]) continue;
        size_t spare = t->widths[c] - width_of(l->cells[c]);
        bool is_figure = c == SIZE || c == RATIO;
        padding += GAP + (is_figure ? spare : 0);
        if (*l->cells[c]) {
            h5q_text_spaces(out, padding);
            append_in(t, out, l->colour == BOLD ? BOLD : c == TYPE ? GREEN : PLAIN, l->cells[c]);
            padding = 0;
        }
        padding += is_figure ? 0 : spare;
    }
}

static void append_storage_line(const table *t, h5q_textbuf *out, const line *l) {
    start_lower_line(t, out, l);
    set_colour(out, t->terminal, FAINT);
    bool is_chunked = *l->cells[CHUNKS] >= '0' && *l->cells[CHUNKS] <= '9';
    h5q_text_printf(out, "%s%s", is_chunked ? "chunks " : "", l->cells[CHUNKS]);
    if (*l->cells[FILTERS]) h5q_text_printf(out, ", %s", l->cells[FILTERS]);
    if (*l->cells[RATIO]) h5q_text_printf(out, ", ratio %s", l->cells[RATIO]);
    set_colour(out, t->terminal, PLAIN);
}

static void append_line(const table *t, h5q_textbuf *out, const line *l, layout how) {
    append_in(t, out, FAINT, l->cells[GUIDE]);
    append_in(t, out, l->colour, l->cells[NAME]);
    if (*l->cells[TYPE]) append_columns(t, out, l, how);
    h5q_text_add(out, l->cells[REMARK]);
    if (how.last < CHUNKS && *l->cells[CHUNKS]) append_storage_line(t, out, l);
    h5q_text_char(out, '\n');
}

/* The heading comes again whenever the columns have moved. */
static void write_heading(table *t, layout how) {
    line l = {.colour = BOLD};
    for (cell c = GUIDE; c < CELL_COUNT; c++) l.cells[c] = c <= how.last ? headings[c] : "";
    h5q_textbuf heading = {0};
    append_line(t, &heading, &l, how);
    if (strcmp(h5q_text_string(&heading), h5q_text_string(&t->heading)) != 0)
        h5q_text_add(&t->out->buffer, heading.data);
    h5q_text_free(&t->heading);
    t->heading = heading;
}

static void write_page(table *t) {
    layout how = choose_layout(t);
    clear_progress();
    if (t->widths[TYPE]) write_heading(t, how);
    for (size_t i = 0; i < t->row_count && output_poll(t->out); i++) {
        line l = line_of(t, &t->rows[i]);
        append_line(t, &t->out->buffer, &l, how);
    }
    output_flush(t->out);
    t->row_count = t->strings.size = 0;
}

static void widen_columns(table *t, const line *l) {
    for (cell c = NAME; c <= RATIO; c++) {
        size_t width = c == NAME ? name_width(l) : width_of(l->cells[c]);
        if (width) t->widths[c] = h5q_max(t->widths[c], h5q_max(width, strlen(headings[c])));
    }
}

void add_row(table *t, table_row *row) {
    stored_row *stored = &t->rows[t->row_count++];
    stored->colour = row->colour;
    row->colour = PLAIN;
    for (cell c = GUIDE; c < CELL_COUNT; c++) {
        stored->starts[c] = t->strings.size;
        h5q_text_append(&t->strings, row->cells[c].data, row->cells[c].size);
        h5q_text_char(&t->strings, '\0');
        row->cells[c].size = 0;
    }
    line l = line_of(t, stored);
    if (*l.cells[TYPE]) widen_columns(t, &l);
    if (t->row_count == PAGE_ROWS || t->strings.size >= PAGE_BYTES) write_page(t);
}

table *open_table(output *out, const terminal *to) {
    table *t = must_allocate(1, sizeof *t);
    t->out = out;
    t->terminal = to;
    return t;
}

void close_table(table *t) {
    write_page(t);
    h5q_text_free(&t->strings);
    h5q_text_free(&t->heading);
    free(t);
}
