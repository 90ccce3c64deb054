/* Breaking cells into the lines of h5ls, which have no indices and pay no heed to rows. */
#include "cli/text/memory.h"
#include "cli/tools/h5ls/lister.h"

/* Short pieces are copied with one fixed-size move. */
enum { INDENT_MOVE = 16, LINE_MOVE = 80 };

/* The usual case: each line takes as many whole cells as fit, in one copy. */
static void fill_lines(const line_layout *layout, cells *c, bool ends_list, open_line *line, h5q_textbuf *t) {
    const listed_lines *form = layout->form;
    const uint32_t *starts = c->starts;
    const size_t end = starts[c->count] - ends_list, width = layout->width;
    const size_t indent = form->indent - 1; /* the first cell's own space completes it */
    const char *text = must_reserve(&c->text, LINE_MOVE) - c->text.size;
    char *out = must_reserve(t, end + c->count * form->indent + INDENT_MOVE + LINE_MOVE);
    size_t column = line->column;
    bool continues = column + h5q_min(starts[1], end) <= width;
    for (size_t i = 0, next; i < c->count; i = next, continues = false) {
        if (!continues) {
            *out++ = '\n';
            memset(out, ' ', indent <= INDENT_MOVE ? INDENT_MOVE : indent);
            out += indent;
            column = indent + form->hidden_indent;
        }
        size_t reach = starts[i] + (width - h5q_min(column, width));
        next = end <= reach ? c->count : i + h5q_max(count_fitting(starts + i, reach), 1);
        size_t size = h5q_min(starts[next], end) - starts[i];
        if (size <= LINE_MOVE)
            memcpy(out, text + starts[i], LINE_MOVE);
        else
            memcpy(out, text + starts[i], size);
        out += size;
        column += size;
    }
    h5q_text_commit(t, out);
    line->column = column;
}

static size_t first_column(const listed_lines *form) {
    return form->indent + form->is_text + form->hidden_indent;
}

static void start_line(const listed_lines *form, bool is_first, open_line *line, h5q_textbuf *t) {
    if (!is_first && (form->is_text || form->is_simple)) h5q_text_char(t, form->is_text ? '"' : ' ');
    h5q_text_char(t, '\n');
    h5q_text_spaces(t, form->indent);
    if (form->is_text) h5q_text_char(t, '"');
    line->column = first_column(form);
}

static size_t count_breaks(const char *value, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++) count += value[i] == OPTIONAL_BREAK;
    return count;
}

/* A value that does not fit starts a line if it would fit there, or if the value before it was broken. Then
 * it is broken wherever it must be. Every test leaves a column for a separator or a closing quote. */
static void place_value(const line_layout *layout, const char *value, size_t size, bool is_first,
                        open_line *line, h5q_textbuf *t) {
    enum { SIMPLE_WIDTH = 65535 };
    const listed_lines *form = layout->form;
    size_t width = form->is_simple || !layout->width ? SIMPLE_WIDTH : layout->width;
    size_t taken = size - (form->has_optional_breaks ? count_breaks(value, size) : 0);
    bool needs_line = is_first || form->is_simple || !layout->width;
    if (line->column + taken >= width)
        needs_line |= line->ends_broken_value || first_column(form) + taken < width;
    line->ends_broken_value = false;

    for (const char *at = value, *end = value + size; at < end;) {
        const char *stop = taken < size ? memchr(at, OPTIONAL_BREAK, (size_t)(end - at)) : NULL;
        size_t length = (size_t)((stop ? stop : end) - at);
        if (needs_line || line->column + length >= width) {
            start_line(form, is_first && at == value, line, t);
            if (at > value) {
                h5q_text_spaces(t, form->inner_indent);
                line->column += form->inner_indent;
                line->ends_broken_value = true;
            }
        } else if (at == value && !form->is_text) {
            h5q_text_char(t, ' ');
            line->column++;
        }
        h5q_text_append(t, at, length);
        line->column += length;
        needs_line = false;
        at += length + (stop != NULL);
    }
}

void break_listed_lines(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                        h5q_textbuf *out) {
    const listed_lines *form = layout->form;
    bool ends_list = first + c->count == layout->comma_period;
    if (!c->text.size) return; /* all of the slab is lost */
    bool has_commas = !form->is_simple && !form->is_text;
    if (has_commas && !form->has_optional_breaks && !c->has_gaps) {
        fill_lines(layout, c, ends_list, line, out);
        return;
    }
    for (size_t i = 0; i < c->count; i++) {
        size_t size = c->starts[i + 1] - c->starts[i];
        bool has_comma = has_commas && !(ends_list && i + 1 == c->count);
        if (size)
            place_value(layout, c->text.data + c->starts[i] + 1, size - 1 - !has_comma, first + i == 0, line,
                        out);
        else /* With no indices to show a gap, a lost value needs a mark. */
            place_value(layout, "<lost>,", strlen("<lost>") + has_comma, first + i == 0, line, out);
    }
}
