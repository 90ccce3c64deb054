/* JSON and JSON Lines. Both nest lists; JSON Lines leaves out the outermost and ends a line instead. */
#include "cli/text/memory.h"
#include "toolkit/text/json/string.h"

#include "cli/commands/export/stream.h"
#include "core/base/checked.h"

#include <stdlib.h>

typedef struct {
    const uint64_t *dims; /* of the lists that are written */
    unsigned rank;
    uint64_t elements;
    bool is_lines;
    const char *comma; /* within an innermost list */
    size_t count;      /* of inputs */
    bool has_keys;     /* each element is an object of them */
    h5q_json_plan **plans;
    h5q_textbuf *keys;
} document;

/* How many lists end, and so how many begin, before the ordinal-th element. */
static unsigned lists_at(const document *d, uint64_t ordinal) {
    unsigned count = 0;
    for (; count < d->rank && ordinal % d->dims[d->rank - 1 - count] == 0; count++)
        ordinal /= d->dims[d->rank - 1 - count];
    return count;
}

static void open_lists(const document *d, h5q_textbuf *out, uint64_t ordinal) {
    unsigned count = lists_at(d, ordinal);
    if (!d->is_lines) h5q_text_spaces(out, d->rank - count);
    while (count--) h5q_text_char(out, '[');
}

static void close_lists(const document *d, h5q_textbuf *out, uint64_t next) {
    unsigned count = lists_at(d, next);
    for (unsigned i = 0; i < count; i++) h5q_text_char(out, ']');
    if (d->is_lines)
        h5q_text_char(out, count == d->rank ? '\n' : ',');
    else if (next < d->elements)
        h5q_text_add(out, ",\n");
}

static inline void append_element(const document *d, batch *b, size_t index) {
    for (size_t i = 0; i < d->count; i++) {
        if (d->has_keys) h5q_text_append(b->printer.out, d->keys[i].data, d->keys[i].size);
        if (!append_value(b, i, index, d->plans[i], 0)) h5q_text_add(b->printer.out, "null");
    }
    if (d->has_keys) h5q_text_char(b->printer.out, '}');
}

/* Missing values come in runs too, such as the land in a map of the sea. Returns how many there were. */
static size_t append_nulls(batch *b, size_t start, size_t most) {
    static const char item[] = "null,";
    size_t count = 1;
    while (count < most && !element_at(b, 0, start + count)) count++;
    char *at = must_reserve(b->printer.out, count * sizeof item);
    for (size_t i = 0; i < count; i++, at += strlen(item)) memcpy(at, item, sizeof item);
    h5q_text_commit(b->printer.out, at);
    return count;
}

/* Elements of one innermost list. */
static void append_run(const document *d, batch *b, size_t start, size_t count) {
    bool are_numbers = !d->has_keys && h5q_is_number_plan(d->plans[0]);
    for (size_t i = 0; i < count;) {
        if (i) h5q_text_add(b->printer.out, d->comma);
        if (!are_numbers) {
            append_element(d, b, start + i++);
            continue;
        }
        size_t present = count_present(b, start + i, count - i);
        if (present) h5q_append_numbers(&b->printer, d->plans[0], element_at(b, 0, start + i), present, ',');
        i += present ? present : append_nulls(b, start + i, count - i);
        b->printer.out->size--; /* the last comma */
    }
}

static void convert_elements(void *context, batch *b) {
    const document *d = context;
    uint64_t row = d->rank ? d->dims[d->rank - 1] : 1;
    for (size_t i = b->from, count; i < b->to; i += count) {
        uint64_t ordinal = b->slab->first + i, place = ordinal % row;
        count = h5q_min(row - place, b->to - i);
        if (place)
            h5q_text_add(b->printer.out, d->comma);
        else
            open_lists(d, b->printer.out, ordinal);
        append_run(d, b, i, count);
        if (place + count == row) close_lists(d, b->printer.out, ordinal + count);
    }
}

/* Lists with no element in them, such as [[],[]] for the shape 2x0. */
static bool write_hollow(output *out, const uint64_t *dims) {
    h5q_text_char(&out->buffer, '[');
    for (uint64_t i = 0; i < *dims; i++) {
        if (i) h5q_text_char(&out->buffer, ',');
        if (!write_hollow(out, dims + 1)) return false;
    }
    h5q_text_char(&out->buffer, ']');
    return output_poll(out);
}

static bool write_without_elements(output *out, const slice *part, bool is_lines) {
    if (!is_lines && !part->rank) return output_write(out, "null", 4);
    if (!is_lines) return write_hollow(out, part->dims);
    for (uint64_t line = 0; part->rank && line < part->dims[0]; line++)
        if (!write_hollow(out, part->dims + 1) || !output_write(out, "\n", 1)) return false;
    return true;
}

static void compile_document(document *d, const export_input *inputs) {
    d->plans = must_allocate(d->count, sizeof(void *));
    d->keys = must_allocate(d->count, sizeof *d->keys);
    for (size_t i = 0; i < d->count; i++) {
        d->plans[i] = h5q_compile_json(inputs[i].type);
        h5q_text_char(&d->keys[i], i ? ',' : '{');
        h5q_append_json_string(&d->keys[i], inputs[i].name);
        h5q_text_char(&d->keys[i], ':');
    }
}

static void free_document(document *d) {
    for (size_t i = 0; i < d->count; i++) {
        h5q_free_json_plan(d->plans[i]);
        h5q_text_free(&d->keys[i]);
    }
    free(d->plans);
    free(d->keys);
}

static bool write_lists(const export_job *job, const export_input *inputs, size_t count, bool is_lines) {
    const slice *part = &inputs->slice;
    if (!part->elements) return write_without_elements(job->out, part, is_lines);
    unsigned skipped = is_lines && part->rank;
    bool is_table = !is_lines && part->rank == 1 && inputs->type->type_class == H5Q_COMPOUND;
    document d = {.dims = part->dims + skipped,
                  .rank = part->rank - skipped,
                  .elements = part->elements,
                  .is_lines = is_lines,
                  .comma = is_table ? ",\n " : ",",
                  .count = count,
                  .has_keys = is_lines && job->names_inputs};
    compile_document(&d, inputs);
    bool is_complete = run_stream(&(stream){
        .job = job, .inputs = inputs, .input_count = count, .context = &d, .convert = convert_elements});
    free_document(&d);
    return is_complete;
}

bool write_json_array(const export_job *job, const export_input *input) {
    return write_lists(job, input, 1, false);
}

bool write_json_lines(const export_job *job) {
    return align_shapes(job) && write_lists(job, job->inputs, job->input_count, true);
}
