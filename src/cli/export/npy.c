/* NumPy's .npy format, as numpy.lib.format describes it. Several inputs are the fields of one record. */
#include "cli/export/dtype.h"
#include "cli/export/stream.h"

#include "base/checked.h"

enum { ALIGNMENT = 64, LONGEST_SHORT_HEADER = 65000, SWOLLEN_SIZE = 256 };

/* A printer for dtype.h, which spells into scratch. */
static json_printer *scratch_printer(batch *b, size_t input) {
    b->printer.out = &b->scratch;
    b->printer.array = b->stream->inputs[input].dataset;
    return &b->printer;
}

static void measure_batch(void *context, batch *b) {
    dtype *record = context;
    text *result = b->printer.out;
    for (size_t input = 0; input < record->part_count; input++) {
        for (size_t i = b->from; i < b->to; i++) {
            const uint8_t *element = element_at(b, input, i);
            if (element) measure_element(&record->parts[input], scratch_printer(b, input), element);
        }
    }
    b->printer.out = result;
}

static void pack_field(const dtype *field, batch *b, size_t input, uint8_t *out, size_t stride) {
    for (size_t i = b->from; i < b->to; i++, out += stride) {
        const uint8_t *element = element_at(b, input, i);
        if (!element)
            pack_lost(field, b->stream->inputs[input].info->storage->fill, out);
        else if (!pack_element(field, scratch_printer(b, input), element, out))
            lose_element(b, input, i);
    }
}

static bool pack_in_bulk(const dtype *record, const batch *b, uint8_t *out) {
    const h5q_type *type = record->parts->type;
    return record->part_count == 1 && is_plain_dtype(record->parts) && !b->slab->lost[0] &&
           h5q_convert(type, element_at(b, 0, b->from), type->size, b->to - b->from, type->native, out,
                       NULL) == H5Q_OK;
}

static void pack_batch(void *context, batch *b) {
    const dtype *record = context;
    text *result = b->printer.out;
    size_t size = h5q_mul(b->to - b->from, record->size);
    uint8_t *out = (uint8_t *)text_reserve(result, size);
    result->size += size;
    if (pack_in_bulk(record, b, out)) return;
    for (size_t input = 0; input < record->part_count; out += record->parts[input++].size)
        pack_field(&record->parts[input], b, input, out, record->size);
    b->printer.out = result;
}

/* The default of NumPy 1.24 and later. */
enum { LONGEST_TRUSTED_HEADER = 10000 };

static void append_dictionary(text *out, const dtype *element, const slice *part) {
    text_add(out, "{'descr': ");
    append_descr(out, element);
    text_add(out, ", 'fortran_order': False, 'shape': (");
    if (!part->rank && !part->elements) text_add(out, "0, ");
    for (unsigned d = 0; d < part->rank; d++) {
        text_unsigned(out, part->dims[d]);
        text_add(out, ", ");
    }
    if (element->kind == DTYPE_ARRAY) append_array_dims(out, element->type);
    text_add(out, "), }");
}

/* Every reader knows version 1. Version 3 adds UTF-8 and a longer length. */
static void append_header(text *out, const dtype *element, const slice *part) {
    text dictionary = {0};
    append_dictionary(&dictionary, element, part);
    bool is_short = dictionary.size <= LONGEST_SHORT_HEADER;
    for (size_t i = 0; i < dictionary.size; i++) is_short &= (uint8_t)dictionary.data[i] < 0x80;
    size_t length_size = is_short ? 2 : 4, preamble = 8 + length_size;
    size_t length = h5q_round_up(preamble + dictionary.size + 1, ALIGNMENT) - preamble;
    text_append(out, is_short ? "\x93NUMPY\1\0" : "\x93NUMPY\3\0", 8);
    for (size_t i = 0; i < length_size; i++) text_char(out, (char)(length >> 8 * i));
    text_append(out, dictionary.data, dictionary.size);
    text_spaces(out, length - dictionary.size - 1);
    text_char(out, '\n');
    text_free(&dictionary);
}

static bool write_record(const export_job *job, dtype *record) {
    stream s = {.job = job, .inputs = job->inputs, .input_count = job->input_count, .context = record};
    bool has_text = false;
    for (size_t i = 0; i < job->input_count; i++) {
        const export_input *input = &job->inputs[i];
        record->parts[i].name = input->name;
        has_text |= input->type.indirect;
        if (!compile_dtype(&record->parts[i], &input->type))
            return refuse(job, input,
                          "holds lists of varying length, which npy cannot; expected --format json, or "
                          "--fields without them");
    }
    stream survey = s;
    survey.convert = measure_batch;
    survey.is_survey = true;
    if (has_text && !run_stream(&survey)) return false;
    s.is_swollen = size_dtype(record) > SWOLLEN_SIZE && has_text;
    s.convert = pack_batch;
    append_header(&job->out->buffer, job->input_count > 1 ? record : record->parts, &job->inputs->slice);
    if (job->out->buffer.size > LONGEST_TRUSTED_HEADER)
        complain("warning: with so many fields, numpy.load needs max_header_size=%zu", job->out->buffer.size);
    return run_stream(&s);
}

bool write_npy(const export_job *job) {
    dtype record = {.kind = DTYPE_RECORD,
                    .part_count = job->input_count,
                    .parts = must_allocate(job->input_count, sizeof(dtype))};
    bool is_complete = check_same_shapes(job) && write_record(job, &record);
    free_dtype(&record);
    return is_complete;
}
