/* NumPy's .npy format, as numpy.lib.format describes it. Several inputs are the fields of one record. */
#include "cli/commands/export/dtype.h"
#include "cli/commands/export/stream.h"
#include "cli/text/memory.h"

#include "core/base/checked.h"
#include "core/type/number.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    MAGIC_SIZE = 8, /* with the version */
    LONGEST_SHORT_HEADER = 65000,
    LONGEST_TRUSTED_HEADER = 10000, /* the default of NumPy 1.24 and later */
    LARGE_RECORD_SIZE = 256
};

/* NumPy marks a missing number with NaN, so an input that has one is written as floats. */
typedef struct {
    h5q_native native;           /* of those floats, or H5Q_RAW if the input keeps its type */
    h5q_compiled_type *compiled; /* from `native` */
    bool is_checked;             /* the first pass looks at the values, and sets the two flags */
    atomic_bool has_missing, has_inexact;
} float_form;

/* One element of the result. */
typedef struct {
    dtype *fields;      /* one for each input */
    float_form *floats; /* likewise */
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

static void check_integers(float_form *form, const batch *b, size_t input) {
    const h5q_type *type = b->stream->inputs[input].type;
    const uint8_t *missing = b->slab->missing[input];
    if (missing && memchr(missing + b->from, 1, b->to - b->from)) form->has_missing = true;
    for (size_t i = b->from; type->size > sizeof(int32_t) && i < b->to && !form->has_inexact; i++) {
        const uint8_t *element = element_at(b, input, i);
        uint64_t bits = 0;
        if (element)
            h5q_convert(type, element, type->size, 1, type->is_signed ? H5Q_INT64 : H5Q_UINT64, &bits, NULL);
        uint64_t size = type->is_signed && (int64_t)bits < 0 ? -bits : bits;
        if (size && size >> __builtin_ctzll(size) >> DBL_MANT_DIG) form->has_inexact = true;
    }
}

static void measure_batch(void *context, batch *b) {
    const record *r = context;
    h5q_textbuf *result = b->printer.out;
    for (size_t input = 0; input < r->count; input++) {
        if (r->floats[input].is_checked) check_integers(&r->floats[input], b, input);
        for (size_t i = b->from; needs_measuring(&r->fields[input]) && i < b->to; i++) {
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

static void pack_floats(h5q_native native, batch *b, size_t input, uint8_t *out, size_t stride) {
    const h5q_type *type = b->stream->inputs[input].type;
    size_t count = b->to - b->from, size = h5q_native_type(native)->size;
    void *packed = must_reserve(&b->scratch, (count + 1) * size);
    packed = (uint8_t *)packed + -(uintptr_t)packed % size;
    h5q_convert(type, (const uint8_t *)b->slab->values[input] + b->from * type->size, type->size, count,
                native, packed, NULL);
    float *floats = packed;
    double *doubles = packed;
    const uint8_t *all_flags[] = {b->slab->lost[input], b->slab->missing[input]};
    for (size_t k = 0; k < 2; k++) {
        if (!all_flags[k]) continue;
        const uint8_t *restrict flags = all_flags[k] + b->from;
        if (native == H5Q_FLOAT32)
            for (size_t i = 0; i < count; i++) floats[i] = flags[i] ? NAN : floats[i];
        else
            for (size_t i = 0; i < count; i++) doubles[i] = flags[i] ? (double)NAN : doubles[i];
    }
    if (stride == size) memcpy(out, packed, count * size);
    for (size_t i = 0; stride != size && i < count; i++)
        memcpy(out + i * stride, (uint8_t *)packed + i * size, size);
}

/* A time that is missing is NaT already. */
static bool pack_in_bulk(const record *r, const batch *b, uint8_t *out) {
    const h5q_type *type = b->stream->inputs->type;
    const uint8_t *first = (const uint8_t *)b->slab->values[0] + b->from * type->size;
    return r->count == 1 && r->floats->native == H5Q_RAW && is_plain_dtype(r->fields) && !b->slab->lost[0] &&
           h5q_convert(type, first, type->size, b->to - b->from, type->native, out, NULL) == H5Q_OK;
}

static void pack_batch(void *context, batch *b) {
    const record *r = context;
    h5q_textbuf *result = b->printer.out;
    size_t size = h5q_mul(b->to - b->from, r->size);
    uint8_t *out = (uint8_t *)must_reserve(result, size);
    result->size += size;
    if (pack_in_bulk(r, b, out)) return;
    for (size_t input = 0; input < r->count; out += r->fields[input++].size) {
        if (r->floats[input].native != H5Q_RAW)
            pack_floats(r->floats[input].native, b, input, out, r->size);
        else
            pack_field(&r->fields[input], b, input, out, r->size);
    }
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

static bool may_need_nan(const export_input *input) {
    return input->view->may_be_missing && h5q_is_number(input->type) && !has_ticks(input->view);
}

/* Whether the type alone cannot tell if the input is to become floats. */
static bool needs_checking(const export_input *input) {
    return may_need_nan(input) && input->type->type_class != H5Q_FLOAT &&
           (input->view->has_no_marker || input->type->size > sizeof(int32_t));
}

static bool choose_floats(const export_job *job, const export_input *input, float_form *form, dtype *field) {
    if (!may_need_nan(input)) return true;
    if (form->is_checked && !form->has_missing && (input->view->has_no_marker || form->has_inexact))
        return true;
    if (form->has_inexact)
        return refuse(
            job, input,
            "has missing values, which npy needs floats for, and integers that a float64 would round; "
            "expected --format csv or json, or the stored values without --decode");
    bool fits_single = input->type->size <= sizeof(int16_t) || input->type->native == H5Q_FLOAT32;
    form->native = fits_single ? H5Q_FLOAT32 : H5Q_FLOAT64;
    form->compiled = must_compile(h5q_native_type(form->native));
    free_dtype(field);
    *field = new_dtype(form->compiled, false);
    return true;
}

/* NumPy's strings have a fixed length, so a first pass finds the longest. It also checks integers. */
static bool write_records(const export_job *job, record *r) {
    stream s = {.job = job,
                .inputs = job->inputs,
                .input_count = job->input_count,
                .context = r,
                .by_columns = r->by_columns};
    bool has_text = false, has_checks = false;
    for (size_t i = 0; i < r->count; i++) {
        has_text |= needs_measuring(&r->fields[i]);
        r->floats[i].is_checked = needs_checking(&job->inputs[i]);
        has_checks |= r->floats[i].is_checked;
    }
    stream first_pass = s;
    first_pass.convert = measure_batch;
    first_pass.is_first_pass = true;
    if ((has_text || has_checks) && !run_stream(&first_pass)) return false;

    for (size_t i = 0; i < r->count; i++) {
        if (!choose_floats(job, &job->inputs[i], &r->floats[i], &r->fields[i])) return false;
        size_dtype(&r->fields[i]);
        r->size = h5q_add(r->size, r->fields[i].size);
    }
    append_header(&job->out->buffer, job->inputs, r);
    if (job->out->buffer.size > LONGEST_TRUSTED_HEADER)
        complain("warning: with so many fields, numpy.load needs max_header_size=%zu", job->out->buffer.size);
    s.has_large_results = has_text && r->size > LARGE_RECORD_SIZE;
    s.convert = pack_batch;
    return run_stream(&s);
}

static dtype dtype_of_input(const export_job *job, const export_input *input) {
    const data_view *view = input->view;
    dtype d = new_dtype(input->compiled, job->decoding->decodes && view->convention);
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
    r.floats = must_allocate(r.count, sizeof *r.floats);
    r.has_names = job->names_inputs;
    r.by_columns = r.count == 1 && job->inputs->view->is_transposed;
    for (size_t i = 0; i < r.count; i++) r.fields[i] = dtype_of_input(job, &job->inputs[i]);
    bool is_complete = write_records(job, &r);
    for (size_t i = 0; i < r.count; i++) {
        free_dtype(&r.fields[i]);
        free(r.floats[i].compiled);
    }
    free(r.floats);
    free(r.fields);
    return is_complete;
}
