/* CSV and TSV. Up to two dimensions of single values are a grid, which is bare unless it is a labelled
 * matrix. Anything else is a table with a header and a line for each element. */
#include "cli/commands/export/columns.h"
#include "cli/commands/export/keys.h"
#include "cli/commands/export/stream.h"
#include "core/base/checked.h"
#include "core/select/ordinal.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef enum { BARE_GRID, LABELLED_GRID, TABLE } sheet_layout;

typedef struct {
    export_job job; /* a copy, as coordinates may join its inputs */
    cell_rules rules;
    sheet_layout layout;
    columns columns;
    keys keys;
    size_t first_value_column;        /* after those of streamed coordinates */
    uint64_t line_cells;              /* of a grid, without its label */
    atomic_uint_fast64_t apostrophes; /* cells that were given one */
} sheet;

/* Append one cell and its separator, and count an apostrophe if it gets one. */
static inline void append_cell(const sheet *s, batch *b, const column *c, size_t index,
                               uint64_t *apostrophes) {
    h5q_textbuf *out = b->printer.out;
    size_t start = out->size;
    append_value(b, c->input, index, c->plan, c->offset);
    if (c->is_text) *apostrophes += protect_cell(&s->rules, out, start, &b->scratch);
    h5q_text_char(out, s->rules.separator);
}

/* Replace the last separator. Readers skip an empty line, so a lone empty cell gets quotes. */
static inline void end_line(h5q_textbuf *out, bool is_empty) {
    out->size--;
    if (is_empty) h5q_text_add(out, "\"\"");
    h5q_text_char(out, '\n');
}

static inline void append_keys(const sheet *s, h5q_textbuf *out, size_t from, size_t to,
                               const uint64_t *position) {
    for (size_t k = from; k < to; k++) {
        append_key(out, &s->keys.items[k], &s->job.inputs->slice, position);
        h5q_text_char(out, s->rules.separator);
    }
}

/* ---- Grids ---- */

static void start_grid_line(const sheet *s, h5q_textbuf *out, uint64_t row) {
    if (s->layout != LABELLED_GRID) return;
    append_key(out, &s->keys.items[ROW_KEY], &s->job.inputs->slice, (uint64_t[]){row, 0});
    h5q_text_char(out, s->rules.separator);
}

static void end_grid_line(const sheet *s, h5q_textbuf *out, uint64_t row, bool is_empty) {
    if (s->layout == LABELLED_GRID)
        append_keys(s, out, FIRST_ANNOTATION_KEY, s->keys.count, (uint64_t[]){row, 0});
    end_line(out, is_empty);
}

/* Numbers that are present go in runs, to the end of a line or down a single column. Returns how many. */
static size_t append_number_run(const sheet *s, batch *b, size_t index, uint64_t position) {
    bool is_one_column = s->line_cells == 1 && s->layout == BARE_GRID;
    size_t left = b->to - index;
    size_t count = count_present(b, index, is_one_column ? left : h5q_min(s->line_cells - position, left));
    if (count)
        h5q_append_numbers(&b->printer, s->columns.items->plan, element_at(b, 0, index), count,
                           (char)(is_one_column ? '\n' : s->rules.separator));
    return count;
}

static void convert_grid(void *context, batch *b) {
    sheet *s = context;
    h5q_textbuf *out = b->printer.out;
    const h5q_json_plan *plan = s->columns.items->plan;
    bool are_numbers = plan->type == s->job.inputs->type && h5q_is_number_plan(plan);
    uint64_t position = (b->slab->first + b->from) * s->columns.count % s->line_cells;
    uint64_t apostrophes = 0;
    for (size_t i = b->from; i < b->to;) {
        uint64_t row = (b->slab->first + i) / s->line_cells;
        if (!position) start_grid_line(s, out, row);
        size_t count = are_numbers ? append_number_run(s, b, i, position) : 0;
        if (count) {
            i += count;
            position = (position + count) % s->line_cells;
            if (!position) end_grid_line(s, out, row, false);
            continue;
        }
        for (const column *c = s->columns.items; c < s->columns.items + s->columns.count; c++) {
            size_t start = out->size;
            append_cell(s, b, c, i, &apostrophes);
            if (++position < s->line_cells) continue;
            end_grid_line(s, out, row,
                          s->line_cells == 1 && s->layout == BARE_GRID && out->size == start + 1);
            position = 0;
        }
        i++;
    }
    if (apostrophes) s->apostrophes += apostrophes;
}

static void end_header_cell(sheet *s, h5q_textbuf *out, size_t start) {
    h5q_textbuf scratch = {0};
    s->apostrophes += protect_cell(&s->rules, out, start, &scratch);
    h5q_text_char(out, s->rules.separator);
    h5q_text_free(&scratch);
}

static void append_header_cell(sheet *s, h5q_textbuf *out, const h5q_textbuf *name) {
    size_t start = out->size;
    h5q_text_append(out, name->data, name->size);
    end_header_cell(s, out, start);
}

static void append_grid_header(sheet *s, h5q_textbuf *out) {
    const slice *part = &s->job.inputs->slice;
    append_header_cell(s, out, &s->keys.items[ROW_KEY].name);
    for (uint64_t i = 0; part->elements && i < s->line_cells; i++) {
        append_key(out, &s->keys.items[COLUMN_KEY], part, (uint64_t[]){0, i});
        h5q_text_char(out, s->rules.separator);
    }
    for (size_t k = FIRST_ANNOTATION_KEY; k < s->keys.count; k++)
        append_header_cell(s, out, &s->keys.items[k].name);
    end_line(out, false);
}

/* ---- Tables ---- */

static void convert_table(void *context, batch *b) {
    sheet *s = context;
    h5q_textbuf *out = b->printer.out;
    const export_input *input = s->job.inputs;
    unsigned rank = input->view->shape.rank;
    uint64_t counts[H5Q_MAX_RANK], position[H5Q_MAX_RANK], apostrophes = 0;
    for (unsigned d = 0; d < rank; d++) counts[d] = input->slice.ranges[d].count;
    h5q_coordinates_in(counts, rank, b->slab->first + b->from, position);
    for (size_t i = b->from; i < b->to; i++) {
        size_t start = out->size;
        append_keys(s, out, 0, s->keys.leading, position);
        for (size_t c = 0; c < s->columns.count; c++) {
            if (c == s->first_value_column) append_keys(s, out, s->keys.leading, s->keys.count, position);
            append_cell(s, b, &s->columns.items[c], i, &apostrophes);
        }
        end_line(out, out->size == start + 1);
        for (unsigned d = rank; d-- && ++position[d] == counts[d];) position[d] = 0;
    }
    if (apostrophes) s->apostrophes += apostrophes;
}

static void append_table_header(sheet *s, h5q_textbuf *out) {
    for (size_t k = 0; k < s->keys.leading; k++) append_header_cell(s, out, &s->keys.items[k].name);
    for (size_t c = 0; c < s->columns.count; c++) {
        for (size_t k = s->keys.leading; c == s->first_value_column && k < s->keys.count; k++)
            append_header_cell(s, out, &s->keys.items[k].name);
        append_header_cell(s, out, &s->columns.items[c].name);
    }
    end_line(out, false);
}

/* ---- Layout ---- */

/* The dimensions of an array type count as further dimensions of the dataset, as in NumPy. */
static void lay_out_plain(sheet *s) {
    const export_input *input = s->job.inputs;
    const h5q_type *type = input->type, *cell = s->columns.items->plan->type;
    unsigned rank = input->slice.rank;
    uint64_t last = rank ? input->slice.dims[rank - 1] : 1;
    for (; type != cell && type->type_class == H5Q_ARRAY && type->rank; type = type->base) {
        rank += type->rank;
        last = type->dims[type->rank - 1];
    }
    s->layout = s->job.names_inputs || type != cell || rank > 2 ? TABLE : BARE_GRID;
    s->line_cells = rank == 2 ? last : 1;
    if (s->layout == TABLE && input->slice.rank > 1) s->keys = index_keys(input);
}

static bool are_same_rank(const export_job *job) {
    for (size_t i = 1; i < job->input_count; i++)
        if (job->inputs[i].view->shape.rank != job->inputs->view->shape.rank) return false;
    return true;
}

static bool lay_out(sheet *s) {
    const export_input *input = s->job.inputs;
    bool is_keyed = has_coordinates(input->view) && are_same_rank(&s->job);
    bool is_matrix = input->view->is_labelled_matrix && !s->job.names_inputs && input->slice.rank == 2 &&
                     !input->compiled->root->child_count;
    /* A line of a grid has no place for what describes its columns. */
    for (size_t i = 0; i < s->job.annotations.count; i++)
        is_matrix &= ((const view_coordinate *)s->job.annotations.items)[i].axes[0] == 0;
    if (is_matrix) {
        s->layout = LABELLED_GRID;
        s->line_cells = input->slice.dims[1];
        if (!matrix_keys(&s->job, &s->rules, &s->keys)) return false;
    } else if (is_keyed) {
        s->layout = TABLE;
        if (!coordinate_keys(&s->job, &s->rules, &s->keys)) return false;
    }
    s->apostrophes = s->keys.apostrophes;
    s->columns = sheet_columns(&s->job);
    while (s->columns.items[s->first_value_column].input < s->keys.streamed) s->first_value_column++;
    if (!is_keyed) lay_out_plain(s);
    return true;
}

static bool write_lines(sheet *s) {
    h5q_textbuf *out = &s->job.out->buffer;
    if (s->layout == TABLE) append_table_header(s, out);
    if (s->layout == LABELLED_GRID) append_grid_header(s, out);
    return run_stream(&(stream){.job = &s->job,
                                .inputs = s->job.inputs,
                                .input_count = s->job.input_count,
                                .context = s,
                                .convert = s->layout == TABLE ? convert_table : convert_grid});
}

static bool write_sheet(const export_job *job, char separator) {
    if (!align_shapes(job)) return false;
    sheet s = {.job = *job, .rules = {separator, job->is_terminal, job->settings->raw_text}};
    bool is_complete = lay_out(&s) && write_lines(&s);
    free_sheet_columns(&s.columns);
    free_keys(&s.keys, &s.job);
    uint64_t changed = s.apostrophes;
    if (changed && is_complete && output_flush(job->out))
        complain("warning: %" PRIu64 " cell%s that a spreadsheet would run as a formula got a leading "
                 "apostrophe; --raw-text prevents this",
                 changed, changed == 1 ? "" : "s");
    return is_complete;
}

bool write_csv(const export_job *job) {
    return write_sheet(job, ',');
}

bool write_tsv(const export_job *job) {
    return write_sheet(job, '\t');
}
