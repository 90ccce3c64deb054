#include "cli/ddl/data/characters.h"

static size_t first_column(const line_layout *layout, bool is_first) {
    return layout->indent + INDENT_STEP + (is_first || layout->shows_indices); /* with the quote, if any */
}

static bool fits(const line_layout *layout, size_t column) {
    return column + INDENT_STEP <= layout->width;
}

static size_t indent_of(const line_layout *layout) {
    return layout->indent + INDENT_STEP + (layout->shows_indices ? 0U : INDENT_STEP);
}

/* h5dump prints the opening quote in place of an index. Under -y it indents once more instead, and only the
 * first line has a quote, in front of its indentation. */
static void start_line(const line_layout *layout, bool is_first, h5q_textbuf *out) {
    h5q_text_add(out, is_first && !layout->shows_indices ? "\n\"" : "\n");
    h5q_text_spaces(out, indent_of(layout));
    if (layout->shows_indices) h5q_text_char(out, '"');
}

void open_characters(const line_layout *layout, h5q_textbuf *out) {
    start_line(layout, true, out);
}

void next_character_line(const line_layout *layout, h5q_textbuf *out) {
    h5q_text_char(out, '"');
    start_line(layout, false, out);
}

void close_characters(const line_layout *layout, size_t column, h5q_textbuf *out) {
    if (column && !fits(layout, column + 1)) {
        h5q_text_char(out, '\n');
        h5q_text_spaces(out, indent_of(layout));
    }
    h5q_text_char(out, '"');
}

void break_characters(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                      h5q_textbuf *out) {
    size_t column = line->column;
    uint64_t row = row_length(layout), position = first % row;
    for (size_t i = 0; i < c->count; i++, position = position + 1 == row ? 0 : position + 1) {
        size_t size = c->starts[i + 1] - c->starts[i];
        if (!size) {
            column = LINE_FULL; /* what follows a lost character starts a line */
            continue;
        }
        size -= strlen(" ,");
        bool is_first = first + i == 0;
        /* A subset's values follow an empty first line. */
        if (is_first) column = first_column(layout, !layout->has_selection);
        bool has_room = fits(layout, column + size + 1) || (is_first && layout->width == 0);
        bool starts_row = position == 0 && next_refill(layout->refills, first + i) != first + i;
        if (!has_room || starts_row || first + i - line->first >= row) {
            line->first = first + i;
            next_character_line(layout, out);
            column = first_column(layout, false);
        }
        h5q_text_append(out, c->text.data + c->starts[i] + 1, size);
        column += size;
    }
    line->column = column;
}
