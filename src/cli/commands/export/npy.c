/* NumPy's .npy format, as numpy.lib.format describes it. Several inputs are the fields of one record. */
#include "cli/commands/export/dtype.h"
#include "cli/commands/export/stream.h"
#include "cli/text/memory.h"

#include "core/base/checked.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    MAGIC_SIZE = 8, /* with the version */
    LONGEST_SHORT_HEADER = 65000,
    LONGEST_TRUSTED_HEADER = 10000, /* the default of NumPy 1.24 and later */
    SWOLLEN_SIZE = 256
};

/* One element of the result. */
typedef struct {
    dtype *fields; /* one for each input */
    size_t count;
    uint64_t size;
    bool has_names; /* or else it is its one field */
    bool by_columns;
} record;

/* A printer for dtype.h, which spells into scratch. */
static h5q_json_printer *scratch_printer(batch *b, size_t input) {
    b->printer.out = &b->scratch;
    b->printer.array = b->stream->inputs[input].view->source;
    return &b->printer;
}

static void measure_batch(void *context, batch *b) {
    const record *r = context;
    h5q_textbuf *result = b->printer.out;
    for (size_t input = 0; input < r->count; input++) {
        for (size_t i = b->from; i < b->to; i++) {
            const uint8_t *element = element_at(b, input, i);
            if (element) measure_element(&r->fields[input], scratch_printer(b, input), element);
        }
    }
    b->printer.out = result;
}

/* The fill value is an element of the stored type, so it is of no use once that is decoded. */
static const uint8_t *fill_of(const data_view *view) {
    const h5q_info *stored = h5q_describe(view->source);
    return view->type == stored->type ? stored->storage->fill : NULL;
}

static bool has_ticks(const data_view *view) {
    return view->clock && view->type->type_class == H5Q_INTEGER;
}

static void pack_field(const dtype *field, batch *b, size_t input, uint8_t *out, size_t stride) {
    const data_view *view = b->stream->inputs[input].view;
    for (size_t i = b->from; i < b->to; i++, out += stride) {
        const uint8_t *element = element_at(b, input, i);
        if (!element && has_ticks(view))
            memcpy(out, &(int64_t){CF_NOT_A_TIME}, sizeof(int64_t));
        else if (!element)
            pack_lost(field, fill_of(view), out);
        else if (!pack_element(field, scratch_printer(b, input), element, out))
            lose_element(b, input, i);
    }
}

/* A missing number is NaN already. */
static bool pack_in_bulk(const record *r, const batch *b, uint8_t *out) {
    const h5q_type *type = b->stream->inputs->type;
    const uint8_t *first = (const uint8_t *)b->slab->values[0] + b->from * type->size;
    return r->count == 1 && is_plain_dtype(r->fields) && !b->slab->lost[0] &&
           h5q_convert(type, first, type->size, b->to - b->from, type->native, out, NULL) == H5Q_OK;
}

static void pack_batch(void *context, batch *b) {
    const record *r = context;
    h5q_textbuf *result = b->printer.out;
    size_t size = h5q_mul(b->to - b->from, r->size);
    uint8_t *out = (uint8_t *)must_reserve(result, size);
    result->size += size;
    if (pack_in_bulk(r, b, out)) return;
    for (size_t input = 0; input < r->count; out += r->fields[input++].size)
        pack_field(&r->fields[input], b, input, out, r->size);
    b->printer.out = result;
}

static void append_dictionary(h5q_textbuf *out, const export_input *inputs, const record *r) {
    const slice *part = &inputs->slice;
    h5q_text_add(out, "{'descr': ");
    if (!r->has_names) {
        append_descr(out, r->fields);
    } else {
        h5q_text_char(out, '[');
        for (size_t i = 0; i < r->count; i++) append_field_descr(out, inputs[i].name, &r->fields[i]);
        h5q_text_char(out, ']');
    }
    h5q_text_printf(out, ", 'fortran_order': %s, 'shape': (", r->by_columns ? "True" : "False");
    if (!part->rank && !part->elements) h5q_text_add(out, "0, ");
    for (unsigned d = 0; d < part->rank; d++) {
        h5q_text_unsigned(out, part->dims[d]);
        h5q_text_add(out, ", ");
    }
    if (!r->has_names) append_array_dims(out, inputs->type);
    h5q_text_add(out, "), }");
}

/* Every reader knows version 1. Version 3 adds UTF-8 and a longer length. */
static void append_header(h5q_textbuf *out, const export_input *inputs, const record *r) {
    h5q_textbuf dictionary = {0};
    append_dictionary(&dictionary, inputs, r);
    bool is_short = dictionary.size <= LONGEST_SHORT_HEADER;
    for (size_t i = 0; i < dictionary.size; i++) is_short &= (uint8_t)dictionary.data[i] < 0x80;
    size_t length_size = is_short ? 2 : 4, preamble = MAGIC_SIZE + length_size;
    size_t length = h5q_round_up(preamble + dictionary.size + 1, ALIGNMENT) - preamble;
    h5q_text_append(out, is_short ? "\x93NUMPY\1\0" : "\x93NUMPY\3\0", MAGIC_SIZE);
    for (size_t i = 0; i < length_size; i++) h5q_text_char(out, (char)(length >> 8 * i));
    h5q_text_append(out, dictionary.data, dictionary.size);
    h5q_text_spaces(out, length - dictionary.size - 1);
    h5q_text_char(out, '\n');
    h5q_text_free(&dictionary);
}

/* NumPy's strings have a fixed length, so a first pass finds the longest. */
static bool write_records(const export_job *job, record *r) {
    stream s = {.job = job,
                .inputs = job->inputs,
                .input_count = job->input_count,
                .context = r,
                .by_columns = r->by_columns};
    bool has_text = false;
    for (size_t i = 0; i < job->input_count; i++) has_text |= needs_measuring(&r->fields[i]);
    stream survey = s;
    survey.convert = measure_batch;
    survey.is_survey = true;
    if (has_text && !run_stream(&survey)) return false;

    for (size_t i = 0; i < r->count; i++) {
        size_dtype(&r->fields[i]);
        r->size = h5q_add(r->size, r->fields[i].size);
    }
    append_header(&job->out->buffer, job->inputs, r);
    if (job->out->buffer.size > LONGEST_TRUSTED_HEADER)
        complain("warning: with so many fields, numpy.load needs max_header_size=%zu", job->out->buffer.size);
    s.is_swollen = has_text && r->size > SWOLLEN_SIZE;
    s.convert = pack_batch;
    return run_stream(&s);
}

static dtype dtype_of_input(const export_job *job, const export_input *input) {
    const data_view *view = input->view;
    dtype d = new_dtype(input->compiled, job->settings->decodes && view->convention);
    if (has_ticks(view)) d.time_unit = cf_counts_nanoseconds(view->clock) ? "ns" : "us";
    return d;
}

bool write_npy(const export_job *job) {
    if (!align_shapes(job)) return false;
    for (const export_input *input = job->inputs; input < job->inputs + job->input_count; input++)
        if (input->compiled->root->holds & H5Q_SEQUENCES)
            return refuse(job, input,
                          "holds lists of varying length, which npy cannot; expected --format json, or "
                          "--fields without them");
    record r = {.fields = must_allocate(job->input_count, sizeof(dtype)), .count = job->input_count};
    r.has_names = job->names_inputs;
    r.by_columns = r.count == 1 && job->inputs->view->is_transposed;
    for (size_t i = 0; i < r.count; i++) r.fields[i] = dtype_of_input(job, &job->inputs[i]);
    bool is_complete = write_records(job, &r);
    for (size_t i = 0; i < r.count; i++) free_dtype(&r.fields[i]);
    free(r.fields);
    return is_complete;
}
