/* A 2-D slice as a picture. One pass finds the range of the finite values, and a second shades them. */
#include "cli/commands/export/job.h"
#include "cli/commands/export/stream.h"
#include "cli/picture/axis.h"
#include "cli/picture/numbers.h"
#include "cli/picture/png_writer.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "toolkit/text/element.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

/* Percentiles are exact up to this many values, and beyond that come from a random sample of as many. */
enum { SAMPLE_SIZE = 1 << 20 };
enum { BAND_PIXELS = 16 << 20 };

typedef struct {
    number_source numbers;
    value_scale scale;
    value_list sample; /* only if a percentile is asked for */
    uint64_t seen, random_state;
    png_writer *writer;

    /* If the slice's rows run up and down: the shades of a band of the picture's rows, as the slice has them.
     */
    bool is_transposed;
    h5q_textbuf band;
} picture;

/* netCDF and its kin mark gaps with a value so far out that it would leave all real data one colour. */
static long double no_data_value(const h5q_object *dataset) {
    h5q_object *attribute = h5q_open_attribute(dataset, "_FillValue", NULL);
    long double value = NAN;
    if (attribute && h5q_read(attribute, NULL, H5Q_LONG_DOUBLE, &value, sizeof value, NULL) != H5Q_OK)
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
static void collect_values(void *context, batch *b) {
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
    uint64_t slot = (uint64_t)(uniform * (double)++p->seen);
    if (p->sample.count < SAMPLE_SIZE)
        p->sample.values[p->sample.count++] = value;
    else if (slot < SAMPLE_SIZE)
        p->sample.values[slot] = value;
}

static bool merge_collected(void *context, const char *bytes, size_t size) {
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
    if (!apply_range(&job->settings->picture, p->sample, p->numbers.origin, &p->scale, &error))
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
    picture *p = context;
    if (!p->is_transposed) return write_pixels(p->writer, bytes, size);
    h5q_text_append(&p->band, bytes, size);
    return true;
}

static bool shade(const export_job *job, const export_input *input, picture *p) {
    return run_stream(&(stream){job, input, 1, p, shade_values, deliver_pixels, .is_first_pass = false});
}

/* Each band of the slice's columns is read whole, and then written as rows. */
static bool shade_transposed(const export_job *job, picture *p) {
    const slice *whole = &job->inputs->slice;
    unsigned d = whole->axes[1];
    size_t width = whole->dims[0], height = whole->dims[1];
    char *row = must_allocate(width, 1);
    bool is_written = true;
    for (size_t first = 0, rows; is_written && first < height; first += rows) {
        rows = h5q_min(BAND_PIXELS / width, height - first);
        export_input band = *job->inputs;
        uint64_t skipped = is_reversed(whole, d) ? height - first - rows : first;
        band.slice.ranges[d].start = h5q_sliced_index(whole, d, skipped);
        if (whole->lists[d]) band.slice.lists[d] += skipped;
        band.slice.ranges[d].count = band.slice.dims[1] = rows;
        band.slice.elements = width * rows;
        p->band.size = 0;
        is_written = shade(job, &band, p);
        for (size_t y = 0; is_written && y < rows; y++) {
            for (size_t x = 0; x < width; x++) row[x] = p->band.data[x * rows + y];
            is_written = write_pixels(p->writer, row, width);
        }
    }
    free(row);
    return is_written;
}

/* Give the slice the directions in which `show` draws it, and return whether its rows then run up and down.
 */
static bool orient(const export_job *job) {
    export_input *input = job->inputs;
    slice *part = &input->slice;
    plot_axis vertical = open_axis(input->view, part, part->axes[0], job->reporter);
    plot_axis horizontal = open_axis(input->view, part, part->axes[1], job->reporter);
    orient_map(&vertical, &horizontal);
    part->reversed = (uint32_t)(vertical.is_backwards != job->settings->picture.flips) << vertical.dimension |
                     (uint32_t)horizontal.is_backwards << horizontal.dimension;
    close_axis(&vertical);
    close_axis(&horizontal);
    return vertical.dimension != part->axes[0];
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

static void append_end(h5q_textbuf *comment, const picture *p, double end) {
    if (p->numbers.origin != 0)
        h5q_text_printf(comment, "%.0Lf", p->numbers.origin + end);
    else
        h5q_append_json_double(comment, end);
}

static png_writer *start_picture(const export_job *job, const picture *p) {
    value_scale r = p->scale;
    h5q_textbuf comment = {0};
    h5q_text_add(&comment, "viridis from ");
    append_end(&comment, p, r.low);
    h5q_text_add(&comment, " to ");
    append_end(&comment, p, r.high);
    if (r.is_log) h5q_text_add(&comment, ", logarithmic");
    const uint64_t *dims = job->inputs->slice.dims;
    png_writer *writer =
        start_png(job->out, (uint32_t)dims[!p->is_transposed], (uint32_t)dims[p->is_transposed], false,
                  r.low <= r.high ? h5q_text_string(&comment) : "no finite values");
    h5q_text_free(&comment);
    return writer;
}

bool write_png(const export_job *job) {
    const picture_settings *s = &job->settings->picture;
    export_input *input = job->inputs;
    h5q_member value;
    if (!check_shape(job) || !choose_value(job, &value) || !load_png()) return false;
    picture p = {.numbers = start_numbers(value, input->type->size, &s->ignored, job->reporter, input->path),
                 .scale = {INFINITY, -INFINITY, s->is_log},
                 .is_transposed = orient(job)};
    if (!job->decoding->decodes) ignore_number(&p.numbers, no_data_value(input->view->object));
    if (s->low.kind == PERCENTILE_BOUND || s->high.kind == PERCENTILE_BOUND)
        p.sample.values = must_allocate(SAMPLE_SIZE, sizeof(double));
    stream first_pass = {job, input, 1, &p, collect_values, merge_collected, .is_first_pass = true};
    bool is_complete = run_stream(&first_pass);
    if (is_complete && !s->is_log && choose_origin(&p.numbers, p.scale.low, p.scale.high)) {
        p.scale = (value_scale){INFINITY, -INFINITY, false};
        p.sample.count = p.seen = 0;
        is_complete = run_stream(&first_pass);
    }
    if (is_complete && choose_scale(job, &p)) p.writer = start_picture(job, &p);
    is_complete = p.writer && (p.is_transposed ? shade_transposed(job, &p) : shade(job, input, &p));
    h5q_text_free(&p.band);
    free_png_writer(p.writer);
    free(p.sample.values);
    end_numbers(&p.numbers);
    return is_complete;
}
