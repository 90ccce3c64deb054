/* CSV and TSV. Up to two dimensions of single values are a bare grid. Anything else is a table with a header
 * and a line for each element. */
#include "base/checked.h"
#include "cli/export/columns.h"
#include "cli/export/stream.h"
#include "text/escape.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdatomic.h>

typedef struct {
    const export_job *job;
    char separator;
    columns columns;
    uint64_t line_cells; /* without index columns */
    bool has_header, has_indices;
    atomic_uint_fast64_t apostrophes; /* cells that were given one */
} sheet;

static const char *skip_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '+' || *at == '-'));
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && isdigit((unsigned char)*at)) at++;
    return at;
}

/* A decimal number such as -1.5, +.5 or -2e-3. strtod would also take -inf and -0x1f, which spreadsheets run.
 */
static bool is_plain_number(const char *cell, const char *end) {
    const char *digits = skip_sign(cell, end), *at = skip_digits(digits, end);
    bool has_point = at < end && *at == '.';
    if (has_point) at = skip_digits(at + 1, end);
    if (at - digits == has_point) return false;
    if (at == end) return true;
    if (*at != 'e' && *at != 'E') return false;
    const char *exponent = skip_sign(at + 1, end);
    return exponent < end && skip_digits(exponent, end) == end;
}

/* The first characters are those that OWASP lists under "CSV Injection". A lone sign, such as the strand of a
 * gene, and a plain number have nothing to run. */
static bool is_formula(const char *cell, const char *end) {
    if (!*cell || !strchr("=+-@\t\r", *cell)) return false;
    return skip_sign(cell, end) != end && !is_plain_number(cell, end);
}

static bool needs_quotes(const char *cell, size_t size, char separator) {
    for (size_t i = 0; i < size; i++)
        if (cell[i] == separator || cell[i] == '"' || cell[i] == '\n' || cell[i] == '\r') return true;
    return false;
}

static void move_out(text *out, size_t start, text *scratch) {
    scratch->size = 0;
    text_append(scratch, out->data + start, out->size - start);
    out->size = start;
}

static void make_printable(text *out, size_t start, text *scratch) {
    move_out(out, start, scratch);
    const char *all = text_string(scratch);
    for (const char *piece = all; piece <= all + scratch->size; piece += strlen(piece) + 1) {
        if (piece > all) text_add(out, "\\x00");
        append_printable(out, piece);
    }
}

/* Rewrite the cell that `out` ends with, from `start`, if it would not stay text. True if it got an
 * apostrophe. */
static bool protect(const sheet *s, text *out, size_t start, text *scratch) {
    if (start == out->size) return false;
    if (s->job->is_terminal) make_printable(out, start, scratch);
    bool gets_apostrophe =
        !s->job->settings->raw_text && is_formula(out->data + start, out->data + out->size);
    bool is_quoted = needs_quotes(out->data + start, out->size - start, s->separator);
    if (!gets_apostrophe && !is_quoted) return false;
    move_out(out, start, scratch);
    if (is_quoted) text_char(out, '"');
    if (gets_apostrophe) text_char(out, '\'');
    for (size_t i = 0; i < scratch->size; i++) {
        if (scratch->data[i] == '"') text_char(out, '"');
        text_char(out, scratch->data[i]);
    }
    if (is_quoted) text_char(out, '"');
    return gets_apostrophe;
}

static void append_indices(const sheet *s, text *out, uint64_t ordinal) {
    const export_input *input = s->job->inputs;
    uint64_t coordinates[H5Q_MAX_RANK];
    slice_coordinates(&input->slice, input->info->shape->rank, ordinal, coordinates);
    for (unsigned d = 0; d < input->slice.rank; d++) {
        text_unsigned(out, coordinates[input->slice.axes[d]]);
        text_char(out, s->separator);
    }
}

static void convert_numbers(const sheet *s, batch *b) {
    text *out = b->printer.out;
    for (size_t i = b->from, count; i < b->to; i += count) {
        uint64_t rest_of_line = s->line_cells - (b->slab->first + i) % s->line_cells;
        count = s->line_cells == 1 ? b->to - i : h5q_min(rest_of_line, b->to - i);
        append_numbers(&b->printer, s->columns.items->plan, element_at(b, 0, i), count,
                       (char)(s->line_cells == 1 ? '\n' : s->separator));
        if (count == rest_of_line) out->data[out->size - 1] = '\n';
    }
}

static void convert_cells(sheet *s, batch *b) {
    text *out = b->printer.out;
    const column *first = s->columns.items, *end = first + s->columns.count;
    uint64_t place = (b->slab->first + b->from) * s->columns.count % s->line_cells;
    uint64_t apostrophes = 0;
    for (size_t i = b->from; i < b->to; i++) {
        if (s->has_indices) append_indices(s, out, b->slab->first + i);
        for (const column *c = first; c < end; c++) {
            size_t start = out->size;
            append_value(b, c->input, i, c->plan, c->offset);
            if (c->is_text) apostrophes += protect(s, out, start, &b->scratch);
            /* Readers skip an empty line. */
            if (out->size == start && s->line_cells == 1 && !s->has_indices) text_add(out, "\"\"");
            if (++place == s->line_cells) place = 0;
            text_char(out, (char)(place ? s->separator : '\n'));
        }
    }
    if (apostrophes) s->apostrophes += apostrophes;
}

static void convert_batch(void *context, batch *b) {
    sheet *s = context;
    const json_plan *plan = s->columns.items->plan;
    if (!s->has_header && plan->type == &s->job->inputs->type && is_number_plan(plan) && !b->slab->lost[0])
        convert_numbers(s, b);
    else
        convert_cells(s, b);
}

static void append_header(sheet *s, text *out) {
    const slice *part = &s->job->inputs->slice;
    for (unsigned d = 0; s->has_indices && d < part->rank; d++)
        text_printf(out, "dim%u%c", part->axes[d], s->separator);
    text scratch = {0};
    for (size_t i = 0; i < s->columns.count; i++) {
        size_t start = out->size;
        text_add(out, text_string(&s->columns.items[i].name));
        s->apostrophes += protect(s, out, start, &scratch);
        text_char(out, (char)(i + 1 < s->columns.count ? s->separator : '\n'));
    }
    text_free(&scratch);
}

/* The dimensions of an array type count as further dimensions of the dataset, as in NumPy. */
static void lay_out(sheet *s) {
    const export_input *input = s->job->inputs;
    const h5q_type *type = &input->type, *cell = s->columns.items->plan->type;
    unsigned rank = input->slice.rank;
    uint64_t last = rank ? input->slice.dims[rank - 1] : 1;
    for (; type != cell && type->type_class == H5Q_ARRAY && type->rank; type = type->base) {
        rank += type->rank;
        last = type->dims[type->rank - 1];
    }
    s->has_header = s->job->input_count > 1 || type != cell || rank > 2;
    s->has_indices = s->has_header && input->slice.rank > 1;
    s->line_cells = rank == 2 ? last : 1;
    if (s->has_header) s->line_cells = s->columns.count;
}

static bool write_sheet(const export_job *job, char separator) {
    if (!check_same_shapes(job)) return false;
    sheet s = {.job = job, .separator = separator, .columns = sheet_columns(job)};
    lay_out(&s);
    if (s.has_header) append_header(&s, &job->out->buffer);
    bool is_complete = run_stream(&(stream){.job = job,
                                            .inputs = job->inputs,
                                            .input_count = job->input_count,
                                            .context = &s,
                                            .convert = convert_batch});
    free_sheet_columns(&s.columns);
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
