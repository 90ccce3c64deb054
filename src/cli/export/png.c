/* A 2-D slice as a picture. One pass finds the range of the finite values, and a second shades them. */
#include "cli/export/job.h"

#ifndef H5Q_LIBPNG

bool write_png(const export_job *job) {
    (void)job;
    complain("cannot write png: this h5quill was built without libpng");
    return false;
}

#else

#include "cli/export/png_writer.h"
#include "cli/export/stream.h"
#include "cli/report/type_summary.h"
#include "text/element.h"
#include "text/json/string.h"

#include <math.h>

typedef struct {
    double low, high;
} range;

typedef struct {
    h5q_member value; /* the number in each element */
    double no_data;   /* or NaN */
    range range;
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

/* The batch as doubles, with NaN for gaps and for what is lost. */
static const double *load_values(const picture *p, batch *b) {
    size_t count = b->to - b->from, stride = b->stream->inputs->type->size;
    const uint8_t *first = (const uint8_t *)b->slab->values[0] + b->from * stride, *lost = b->slab->lost[0];
    const uint8_t *missing = as_view_slab(b->slab)->missing[0];
    double *values = (void *)text_reserve(&b->scratch, count * sizeof *values);
    h5q_convert(p->value.type, first + p->value.offset, stride, count, H5Q_FLOAT64, values, NULL);
    for (size_t i = 0; i < count; i++)
        if (values[i] == p->no_data || (lost && lost[b->from + i]) || (missing && missing[b->from + i]))
            values[i] = NAN;
    return values;
}

static void find_range(void *context, batch *b) {
    const double *values = load_values(context, b);
    range r = {INFINITY, -INFINITY};
    for (size_t i = 0; i < b->to - b->from; i++) {
        if (!isfinite(values[i])) continue;
        if (values[i] < r.low) r.low = values[i];
        if (values[i] > r.high) r.high = values[i];
    }
    text_append(b->printer.out, &r, sizeof r);
}

static bool merge_ranges(void *context, const char *bytes, size_t size) {
    picture *p = context;
    for (size_t at = 0; at < size; at += sizeof(range)) {
        range r;
        memcpy(&r, bytes + at, sizeof r);
        p->range = (range){fmin(p->range.low, r.low), fmax(p->range.high, r.high)};
    }
    return true;
}

static uint8_t shade_of(double value, range r) {
    if (isnan(value)) return NO_SHADE;
    if (isinf(value)) return value < 0 ? FIRST_SHADE : LAST_SHADE;
    double share = isinf(r.high - r.low) ? (value / 2 - r.low / 2) / (r.high / 2 - r.low / 2)
                                         : (value - r.low) / (r.high - r.low);
    if (!(share >= 0 && share <= 1)) share = 0.5; /* all values are equal */
    return (uint8_t)(FIRST_SHADE + 0.5 + share * (LAST_SHADE - FIRST_SHADE));
}

static void shade_values(void *context, batch *b) {
    const picture *p = context;
    const double *values = load_values(p, b);
    for (size_t i = 0; i < b->to - b->from; i++)
        text_char(b->printer.out, (char)shade_of(values[i], p->range));
}

static bool deliver_pixels(void *context, const char *bytes, size_t size) {
    return write_pixels(((picture *)context)->writer, bytes, size);
}

static bool choose_value(const export_job *job, h5q_member *value) {
    const export_input *input = job->inputs;
    *value = (h5q_member){.type = input->type};
    if (input->type->type_class == H5Q_COMPOUND && input->type->member_count == 1)
        *value = input->type->members[0];
    if (is_number(value->type)) return true;
    text name = {0};
    append_brief_type(&name, value->type);
    refuse(job, input, "has the type %s; png expects numbers, or one field of numbers chosen with --fields",
           text_string(&name));
    text_free(&name);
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

static png_writer *start_picture(const export_job *job, range r) {
    text comment = {0};
    text_add(&comment, "viridis from ");
    append_json_double(&comment, r.low);
    text_add(&comment, " to ");
    append_json_double(&comment, r.high);
    const uint64_t *dims = job->inputs->slice.dims;
    png_writer *writer = start_png(job->out, (uint32_t)dims[1], (uint32_t)dims[0],
                                   r.low <= r.high ? text_string(&comment) : "no finite values");
    text_free(&comment);
    return writer;
}

bool write_png(const export_job *job) {
    picture p = {.no_data = job->settings->decodes ? (double)NAN : no_data_value(job->inputs->view->object),
                 .range = {INFINITY, -INFINITY}};
    if (!check_shape(job) || !choose_value(job, &p.value) || !load_png()) return false;
    stream survey = {job, job->inputs, 1, &p, find_range, merge_ranges, .is_survey = true};
    stream shading = {job, job->inputs, 1, &p, shade_values, deliver_pixels, .is_survey = false};
    bool is_complete =
        run_stream(&survey) && (p.writer = start_picture(job, p.range)) && run_stream(&shading);
    free_png_writer(p.writer);
    return is_complete;
}

#endif
