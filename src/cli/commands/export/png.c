/* A 2-D slice as a picture. One pass finds the range of the finite values, and a second shades them. */
#include "cli/commands/export/job.h"
#include "cli/text/memory.h"

#ifndef H5Q_LIBPNG

bool write_png(const export_job *job) {
    (void)job;
    complain("cannot write png: this h5quill was built without libpng");
    return false;
}

#else

#include "cli/commands/export/png_writer.h"
#include "cli/commands/export/stream.h"
#include "cli/picture/numbers.h"
#include "toolkit/text/element.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

/* Percentiles are exact up to this many values, and beyond that come from a random sample of as many. */
enum { SAMPLE_SIZE = 1 << 20 };

typedef struct {
    number_source numbers;
    value_scale scale;
    value_list sample; /* only if a percentile is asked for */
    uint64_t surveyed, random_state;
    png_writer *writer;
} picture;

/* netCDF and its kin mark gaps with a value so far out that it would leave all real data one colour. */
static double no_data_value(const h5q_object *dataset) {
    h5q_object *attribute = h5q_open_attribute(dataset, "_FillValue", NULL);
    double value = NAN;
    if (attribute && h5q_read(attribute, NULL, H5Q_FLOAT64, &value, sizeof value, NULL) != H5Q_OK)
        value = NAN;
    h5q_close_object(attribute);
    return value;
}

static const double *load_values(const picture *p, batch *b) {
    size_t count = b->to - b->from;
    double *values = (void *)must_reserve(&b->scratch, count * sizeof *values);
    load_numbers(&p->numbers, b->slab, b->from, count, values);
    return values;
}

/* ---- The first pass ---- */

/* The result is the values that are on the scale; without a sample, only the least and the greatest. */
static void survey_values(void *context, batch *b) {
    const picture *p = context;
    const double *values = load_values(p, b);
    double ends[] = {INFINITY, -INFINITY};
    for (size_t i = 0; i < b->to - b->from; i++) {
        if (!is_on_scale(values[i], p->scale.is_log)) continue;
        if (p->sample.values) h5q_text_append(b->printer.out, &values[i], sizeof *values);
        if (values[i] < ends[0]) ends[0] = values[i];
        if (values[i] > ends[1]) ends[1] = values[i];
    }
    if (!p->sample.values && ends[0] <= ends[1]) h5q_text_append(b->printer.out, ends, sizeof ends);
}

/* Vitter's Algorithm R, with Knuth's linear congruential generator. Values come in order and the seed is
 * fixed, so the same data always gives the same picture. */
static void add_to_sample(picture *p, double value) {
    p->random_state = p->random_state * 6364136223846793005U + 1442695040888963407U;
    double uniform = (double)(p->random_state >> 11) * 0x1p-53;
    uint64_t place = (uint64_t)(uniform * (double)++p->surveyed);
    if (p->sample.count < SAMPLE_SIZE)
        p->sample.values[p->sample.count++] = value;
    else if (place < SAMPLE_SIZE)
        p->sample.values[place] = value;
}

static bool merge_survey(void *context, const char *bytes, size_t size) {
    picture *p = context;
    for (size_t at = 0; at < size; at += sizeof(double)) {
        double value;
        memcpy(&value, bytes + at, sizeof value);
        if (value < p->scale.low) p->scale.low = value;
        if (value > p->scale.high) p->scale.high = value;
        if (p->sample.values) add_to_sample(p, value);
    }
    return true;
}

static bool choose_scale(const export_job *job, picture *p) {
    sort_values(&p->sample);
    /* So that 0% and 100% are exact, whatever the sample missed. */
    if (p->sample.count) {
        p->sample.values[0] = p->scale.low;
        p->sample.values[p->sample.count - 1] = p->scale.high;
    }
    h5q_error error;
    if (!apply_range(&job->settings->picture, p->sample, &p->scale, &error))
        return refuse(job, job->inputs, "%s", error.what);
    return !p->scale.is_log || p->scale.low <= p->scale.high ||
           refuse(job, job->inputs, "has no positive value for --log");
}

/* ---- The second pass ---- */

static void shade_values(void *context, batch *b) {
    const picture *p = context;
    const double *values = load_values(p, b);
    for (size_t i = 0; i < b->to - b->from; i++)
        h5q_text_char(b->printer.out, (char)shade_of(&p->scale, values[i]));
}

static bool deliver_pixels(void *context, const char *bytes, size_t size) {
    return write_pixels(((picture *)context)->writer, bytes, size);
}

static bool choose_value(const export_job *job, h5q_member *value) {
    const export_input *input = job->inputs;
    *value = (h5q_member){.type = input->type};
    if (input->type->type_class == H5Q_COMPOUND && input->type->member_count == 1)
        *value = input->type->members[0];
    if (h5q_is_numeric(value->type)) return true;
    h5q_textbuf name = {0};
    h5q_append_brief_type(&name, value->type);
    refuse(job, input, "has the type %s; png expects numbers, or one field of numbers chosen with --fields",
           h5q_text_string(&name));
    h5q_text_free(&name);
    return false;
}

static bool check_shape(const export_job *job) {
    const export_input *input = job->inputs;
    const slice *part = &input->slice;
    if (job->input_count > 1) return refuse(job, input + 1, "is a second dataset; png expects one");
    if (part->rank != 2)
        return refuse(job, input, "has %u dimension%s%s; png expects 2%s", part->rank,
                      part->rank == 1 ? "" : "s", job->settings->slice ? " after the slice" : "",
                      part->rank > 2 ? ", so give --slice an index for each of the others, as in 0,:,:" : "");
    if (!part->elements) return refuse(job, input, "has no values; png expects at least one");
    if (part->dims[0] > LONGEST_SIDE || part->dims[1] > LONGEST_SIDE)
        return refuse(job, input,
                      "is too large; png expects at most %d pixels a side, as a step in --slice can give",
                      LONGEST_SIDE);
    return true;
}

static png_writer *start_picture(const export_job *job, value_scale r) {
    h5q_textbuf comment = {0};
    h5q_text_add(&comment, "viridis from ");
    h5q_append_json_double(&comment, r.low);
    h5q_text_add(&comment, " to ");
    h5q_append_json_double(&comment, r.high);
    if (r.is_log) h5q_text_add(&comment, ", logarithmic");
    const uint64_t *dims = job->inputs->slice.dims;
    png_writer *writer = start_png(job->out, (uint32_t)dims[1], (uint32_t)dims[0],
                                   r.low <= r.high ? h5q_text_string(&comment) : "no finite values");
    h5q_text_free(&comment);
    return writer;
}

bool write_png(const export_job *job) {
    const picture_settings *s = &job->settings->picture;
    export_input *input = job->inputs;
    h5q_member value;
    if (!check_shape(job) || !choose_value(job, &value) || !load_png()) return false;
    if (s->flips) input->slice.reversed ^= 1U << input->slice.axes[0];
    picture p = {.numbers = start_numbers(value, input->type->size, &s->ignored),
                 .scale = {INFINITY, -INFINITY, s->is_log}};
    if (!job->settings->decodes) ignore_number(&p.numbers, no_data_value(input->view->object));
    if (s->low.kind == PERCENTILE_BOUND || s->high.kind == PERCENTILE_BOUND)
        p.sample.values = must_allocate(SAMPLE_SIZE, sizeof(double));
    stream survey = {job, input, 1, &p, survey_values, merge_survey, .is_survey = true};
    stream shading = {job, input, 1, &p, shade_values, deliver_pixels, .is_survey = false};
    bool is_complete = run_stream(&survey) && choose_scale(job, &p) &&
                       (p.writer = start_picture(job, p.scale)) && run_stream(&shading);
    free_png_writer(p.writer);
    free(p.sample.values);
    end_numbers(&p.numbers);
    return is_complete;
}

#endif
