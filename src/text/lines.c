#include "text/lines.h"

#include "base/checked.h"
#include "text/integer.h"

/* Short pieces are copied with one fixed-size move, so every buffer here has this much to spare. */
enum { MOVE_SIZE = 96 };

typedef struct {
    const line_layout *layout;
    const cells *cells;
    text *out;
    size_t column, limit;
    size_t head_size;
    char head[H5Q_MAX_RANK * INTEGER_ROOM]; /* the index up to its last number, such as "(3,0," */
} line_breaker;

static uint64_t coordinate_at(h5q_range range, uint64_t position) {
    return range.start + (range.stride == range.block
                              ? position
                              : position / range.block * range.stride + position % range.block);
}

void coordinates_of(const line_layout *layout, uint64_t ordinal, uint64_t *coordinates) {
    for (unsigned d = layout->rank; d--;) {
        uint64_t length = layout->ranges[d].count * layout->ranges[d].block;
        coordinates[d] = coordinate_at(layout->ranges[d], d ? ordinal % length : ordinal);
        if (d) ordinal /= length;
    }
}

static void start_row(line_breaker *b, uint64_t ordinal) {
    uint64_t coordinates[H5Q_MAX_RANK];
    coordinates_of(b->layout, ordinal, coordinates);
    char *out = b->head;
    *out++ = '(';
    for (unsigned d = 0; d + 1 < b->layout->rank; d++) {
        out = put_unsigned(out, coordinates[d]);
        *out++ = ',';
    }
    b->head_size = (size_t)(out - b->head);
}

static inline char *move(char *out, const char *from, size_t size) {
    if (size <= MOVE_SIZE)
        memcpy(out, from, MOVE_SIZE);
    else
        memcpy(out, from, size);
    return out + size;
}

/* All but the space that the first cell brings. */
static inline void start_line(line_breaker *b, uint64_t position) {
    const line_layout *layout = b->layout;
    char *start = text_reserve(b->out, layout->indent + b->head_size + MOVE_SIZE + INTEGER_ROOM),
         *out = start + 1 + layout->indent;
    *start = '\n';
    if (layout->indent <= 16)
        memset(start + 1, ' ', 16);
    else
        memset(start + 1, ' ', layout->indent);
    if (layout->shows_indices) {
        out = put_unsigned(move(out, b->head, b->head_size),
                           coordinate_at(layout->ranges[layout->rank - 1], position));
        *out++ = ')';
        *out++ = ':';
    } else {
        *out++ = ' ';
        *out++ = ' ';
    }
    b->column = (size_t)(out - start) - 1;
    text_commit(b->out, out);
}

/* Cells `from` up to `to` are in one row, from `position`. The last loses its comma if it ends a list. */
static void break_stretch(line_breaker *b, size_t from, size_t to, uint64_t position, bool ends_list) {
    const size_t *starts = b->cells->starts, stretch_end = starts[to] - ends_list;
    for (size_t i = from, next; i < to; i = next) {
        if (b->column + (h5q_min(starts[i + 1], stretch_end) - starts[i]) > b->limit)
            start_line(b, position + (i - from));
        size_t reach = starts[i] + (b->limit - h5q_min(b->column, b->limit));
        next = i + 1;
        if (stretch_end <= reach) next = to;
        while (next < to && starts[next + 1] <= reach) next++;
        size_t size = h5q_min(starts[next], stretch_end) - starts[i];
        text_commit(b->out,
                    move(text_reserve(b->out, size + MOVE_SIZE), b->cells->text.data + starts[i], size));
        b->column += size;
    }
}

/* After a lost element, the next starts a line and so gives its index. */
static void break_around_gaps(line_breaker *b, size_t from, size_t to, uint64_t position, bool ends_list) {
    const size_t *starts = b->cells->starts;
    for (size_t i = from, end; i < to; i = end + 1) {
        for (end = i; end < to && starts[end + 1] > starts[end];) end++;
        if (end > i) break_stretch(b, i, end, position + (i - from), ends_list && end == to);
        if (end < to) b->column = LINE_FULL;
    }
}

size_t break_lines(const line_layout *layout, cells *c, uint64_t first, size_t column, text *out) {
    line_breaker b;
    b.layout = layout, b.cells = c, b.out = out, b.column = column;
    /* h5dump counts one more level of indentation than it prints before an index. */
    b.limit = layout->width - h5q_min(layout->width, layout->shows_indices ? INDENT_STEP : 0);
    text_reserve(&c->text, MOVE_SIZE);
    uint64_t row = row_length(layout), position = first % row;
    for (size_t from = 0, to; from < c->count; from = to, position = 0) {
        to = from + h5q_min(c->count - from, row - position);
        if (position == 0) b.column = LINE_FULL;
        start_row(&b, first + from);
        (c->has_gaps ? break_around_gaps : break_stretch)(&b, from, to, position,
                                                          (first + to) % layout->comma_period == 0);
    }
    return b.column;
}
