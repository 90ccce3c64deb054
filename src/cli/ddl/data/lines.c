#include "cli/ddl/data/lines.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/text/number/integer.h"

/* Short pieces are copied with one fixed-size move, so every buffer here has that much to spare. */
enum { HEAD_MOVE = 32, LINE_MOVE = 80 };

typedef struct {
    const line_layout *layout;
    cells *cells;
    h5q_textbuf *out;
    size_t column, limit;
    uint64_t row_start, line_start;   /* the ordinals of their first elements */
    uint64_t positions[H5Q_MAX_RANK]; /* of the current row */
    h5q_textbuf head; /* how its lines start: a newline, the indent and a prefix such as "(3,0," */
    unsigned spelled; /* the coordinates in that prefix that are still right */
    size_t spelled_ends[H5Q_MAX_RANK]; /* the size of the head up to each number of coordinates */
} line_breaker;

static inline uint64_t length_of(h5q_range range) {
    return range.count * range.block;
}

static inline uint64_t coordinate_at(h5q_range range, uint64_t position) {
    if (range.stride == range.block) return range.start + position;
    return range.start + position / range.block * range.stride + position % range.block;
}

static void positions_of(const line_layout *layout, uint64_t ordinal, uint64_t *positions) {
    for (unsigned d = layout->rank - 1; d; ordinal /= length_of(layout->ranges[d--]))
        positions[d] = ordinal % length_of(layout->ranges[d]);
    positions[0] = ordinal;
}

void coordinates_of(const line_layout *layout, uint64_t ordinal, uint64_t *coordinates) {
    positions_of(layout, ordinal, coordinates);
    for (unsigned d = 0; d < layout->rank; d++)
        coordinates[d] = coordinate_at(layout->ranges[d], coordinates[d]);
}

static void step_to_next_row(line_breaker *b) {
    unsigned d = b->layout->rank - 1;
    while (d && ++b->positions[d - 1] == length_of(b->layout->ranges[d - 1])) b->positions[--d] = 0;
    b->spelled = (unsigned)h5q_min(b->spelled, d ? d - 1 : 0);
}

/* From one row to the next, mostly the last coordinate alone changes. */
static void spell_row_index(line_breaker *b) {
    const line_layout *layout = b->layout;
    char *out = b->head.data + b->spelled_ends[b->spelled];
    for (unsigned d = b->spelled; d + 1 < layout->rank; d++) {
        out = put_unsigned(out, coordinate_at(layout->ranges[d], b->positions[d]));
        *out++ = ',';
        b->spelled_ends[d + 1] = (size_t)(out - b->head.data);
    }
    b->spelled = layout->rank - 1;
    h5q_text_commit(&b->head, out);
}

static inline char *move(char *out, const char *from, size_t size, size_t fixed_size) {
    if (size <= fixed_size)
        memcpy(out, from, fixed_size);
    else
        memcpy(out, from, size);
    return out + size;
}

/* The index of a line only rises, and seldom gains a digit. Keeping its count of digits lets the processor
 * find where the line breaks without waiting for the digits themselves. */
typedef struct {
    unsigned digits;
    uint64_t bound;
} rising_number;

static inline char *put_rising(char *out, rising_number *n, uint64_t value) {
    while (value >= n->bound && n->digits <= 8) n->digits++, n->bound *= 10;
    if (n->digits > 8) return put_unsigned(out, value);
    put_word(out, (eight_digits((uint32_t)value) | ASCII_ZEROS) >> 8 * (8 - n->digits));
    return out + n->digits;
}

/* Cells `from` up to `to` are in one row, from `position`. The last loses its comma if it ends a list. */
static void break_stretch(line_breaker *b, size_t from, size_t to, uint64_t position, bool ends_list) {
    const uint32_t *starts = b->cells->starts;
    const char *cell_text = b->cells->text.data, *head = b->head.data;
    const size_t stretch_end = starts[to] - ends_list, limit = b->limit, head_size = b->head.size;
    const h5q_range range = b->layout->ranges[b->layout->rank - 1];
    const bool shows_indices = b->layout->shows_indices;
    /* Testing whether a line holds just one cell pays only if most lines do. Among cells of mixed lengths,
     * the processor would often predict that test wrongly. */
    const bool has_long_cells = stretch_end - starts[from] > (to - from) * (limit / 2);
    rising_number index = {1, 10};
    size_t column = b->column, next, last_line = 0;
    bool has_new_line = false;
    bool continues = column + (h5q_min(starts[from + 1], stretch_end) - starts[from]) <= limit;
    char *out = must_reserve(b->out, stretch_end - starts[from] + (to - from) * (head_size + INTEGER_ROOM) +
                                         HEAD_MOVE + LINE_MOVE);
    for (size_t i = from; i < to; i = next, continues = false) {
        if (!continues) {
            const char *line = out + 1;
            last_line = position + (i - from);
            has_new_line = true;
            out = move(out, head, head_size, HEAD_MOVE);
            if (shows_indices) {
                out = put_rising(out, &index, coordinate_at(range, last_line));
                *out++ = ')';
                *out++ = ':';
            }
            column = (size_t)(out - line);
        }
        size_t reach = starts[i] + (limit - h5q_min(column, limit));
        if (stretch_end <= reach)
            next = to;
        else if (has_long_cells && starts[i + 2] > reach)
            next = i + 1;
        else
            next = i + h5q_max(count_fitting(starts + i, reach), 1);
        size_t size = h5q_min(starts[next], stretch_end) - starts[i];
        out = move(out, cell_text + starts[i], size, LINE_MOVE);
        column += size;
    }
    h5q_text_commit(b->out, out);
    b->column = column;
    if (has_new_line) b->line_start = b->row_start + last_line;
    b->cells->wraps |= last_line > 0;
}

/* The element after a lost one starts a new line, so that its index shows where the gap ends. */
static void break_around_gaps(line_breaker *b, size_t from, size_t to, uint64_t position, bool ends_list) {
    const uint32_t *starts = b->cells->starts;
    for (size_t i = from, end; i < to; i = end + 1) {
        for (end = i; end < to && starts[end + 1] > starts[end];) end++;
        if (end > i) break_stretch(b, i, end, position + (i - from), ends_list && end == to);
        if (end < to) b->column = LINE_FULL;
    }
}

static void start_breaking(line_breaker *b, const line_layout *layout, uint64_t first) {
    b->layout = layout;
    /* h5dump counts one more level of indentation than it prints before an index. */
    b->limit = layout->width - h5q_min(layout->width, layout->shows_indices ? INDENT_STEP : 0);
    positions_of(layout, first, b->positions);
    b->head = b->cells->line_head;
    b->head.size = 0;
    must_reserve(&b->head, layout->indent + layout->rank * INTEGER_ROOM + HEAD_MOVE);
    /* With no index, the first cell's own space completes one more level. */
    h5q_text_new_line(&b->head, layout->indent + (layout->shows_indices ? 0 : INDENT_STEP - 1));
    if (layout->shows_indices) h5q_text_char(&b->head, '(');
    b->spelled = 0;
    b->spelled_ends[0] = b->head.size;
}

void break_lines(const line_layout *layout, cells *c, uint64_t first, open_line *line, h5q_textbuf *out) {
    line_breaker b;
    b.cells = c, b.out = out, b.column = line->column, b.line_start = line->first;
    start_breaking(&b, layout, first);
    must_reserve(&c->text, LINE_MOVE);
    uint64_t row = row_length(layout), position = b.positions[layout->rank - 1];
    uint64_t to_list_end = layout->comma_period - first % layout->comma_period;
    uint64_t refill = 0;
    for (size_t from = 0, to; from < c->count; from = to) {
        uint64_t ordinal = first + from;
        b.row_start = ordinal - position;
        if (ordinal > refill) refill = next_refill(layout->refills, ordinal);
        if ((position == 0 && ordinal != refill) || ordinal - b.line_start >= row) {
            b.column = LINE_FULL;
            b.line_start = ordinal;
        }
        /* A line that a refill has carried into this row ends when it holds a row's worth. */
        to = from + h5q_min(c->count - from, h5q_min(b.row_start, b.line_start) + row - ordinal);
        to_list_end -= to - from;
        if (layout->shows_indices) spell_row_index(&b);
        (c->has_gaps ? break_around_gaps : break_stretch)(&b, from, to, position, to_list_end == 0);
        if (to_list_end == 0) to_list_end = layout->comma_period;
        position += to - from;
        if (position == row) {
            position = 0;
            step_to_next_row(&b);
        }
    }
    c->line_head = b.head;
    *line = (open_line){.column = b.column, .first = b.line_start};
}
