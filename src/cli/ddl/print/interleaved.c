/* A subset whose blocks span several planes. h5dump prints the first row of each plane of a block, then the
 * second, and so on. */
#include "cli/ddl/print/printer.h"

bool has_outer_blocks(const h5q_range *selection, unsigned rank) {
    for (unsigned d = 0; d + 2 < rank; d++)
        if (selection[d].block > 1) return true;
    return false;
}

/* Move `at` to the next block of the outer dimensions. False after the last. */
static bool next_outer_block(const h5q_range *whole, h5q_range *at, unsigned rank) {
    for (unsigned d = rank - 2; d--; at[d].start = whole[d].start) {
        at[d].start += whole[d].stride;
        if ((at[d].start - whole[d].start) / whole[d].stride < whole[d].count) return true;
    }
    return false;
}

/* h5dump numbers the values as if they lay next to each other in the dataset, starting at the first one
 * selected. */
static void append_index(const line_layout *layout, uint64_t position, h5q_textbuf *out) {
    uint64_t index[H5Q_MAX_RANK], carry = position;
    for (unsigned d = layout->rank; d--; carry /= layout->dims[d]) {
        carry += layout->ranges[d].start;
        index[d] = d ? carry % layout->dims[d] : carry;
    }
    for (unsigned d = 0; d < layout->rank; d++) {
        h5q_text_char(out, d ? ',' : '(');
        h5q_text_unsigned(out, index[d]);
    }
    h5q_text_add(out, "):");
}

/* Returns the column reached. */
static size_t start_line(const line_layout *layout, uint64_t position, h5q_textbuf *out) {
    h5q_text_char(out, '\n');
    size_t start = out->size;
    h5q_text_spaces(out, layout->indent + (layout->shows_indices ? 0 : INDENT_STEP - 1));
    if (layout->shows_indices) append_index(layout, position, out);
    return out->size - start + (layout->shows_indices ? INDENT_STEP : 0);
}

static size_t break_cells(const line_layout *layout, const cells *c, uint64_t first, size_t column,
                          h5q_textbuf *out, bool is_last) {
    for (size_t i = 0; i < c->count; i++) {
        size_t size = c->starts[i + 1] - c->starts[i];
        if (!size) {
            column = LINE_FULL;
            continue;
        }
        size -= is_last && first + i + 1 == layout->comma_period;
        if ((first + i) % layout->dims[layout->rank - 1] == 0 || column + size > layout->width)
            column = start_line(layout, first + i, out);
        h5q_text_append(out, c->text.data + c->starts[i], size);
        column += size;
    }
    return column;
}

static void break_row(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                      h5q_textbuf *out) {
    line->column = break_cells(layout, c, first, line->column, out, false);
}

/* No comma follows a block. */
static void break_last_row(const line_layout *layout, cells *c, uint64_t first, open_line *line,
                           h5q_textbuf *out) {
    line->column = break_cells(layout, c, first, line->column, out, true);
}

static bool print_rows_of_block(ddl *d, value_job job, h5q_range rows, h5q_range *row, loss_log *log) {
    for (uint64_t i = 0; i < rows.count * rows.block; i++) {
        job.break_lines = i + 1 < rows.count * rows.block ? break_row : break_last_row;
        *row = (h5q_range){rows.start + i / rows.block * rows.stride + i % rows.block, 1, 1, 1};
        if (!ddl_values(d, job, log)) return false;
    }
    return true;
}

void ddl_interleaved_values(ddl *d, value_job job, loss_log *log) {
    ddl_warn(d, log->path,
             "as in h5dump, a block of several planes is printed row by row across them, under "
             "misleading indices; give a count rather than a block");
    unsigned rank = h5q_describe(job.array)->shape->rank;
    const h5q_range *whole = job.selection;
    h5q_range at[H5Q_MAX_RANK];
    memcpy(at, whole, rank * sizeof *at);
    for (unsigned i = 0; i + 2 < rank; i++) at[i].count = 1;
    job.selection = at;
    job.is_subset = false;
    while (print_rows_of_block(d, job, whole[rank - 2], &at[rank - 2], log))
        if (!next_outer_block(whole, at, rank)) break;
}
