#include "cli/ddl/data/value_writer.h"

#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/read/slots.h"

#include <stdlib.h>

enum { MOST_HELD_ELEMENTS = 64 << 10 };

typedef struct {
    printer printer;
    cells cells;
    h5q_textbuf lines;
    bool has_lines; /* the cells have been broken into `lines` already */
    open_line line;
} slot;

struct value_writer {
    h5q_file *file;
    size_t slot_count;
    slot *slots;

    const value_job *job;
    line_layout layout;
    const plan *plan;
    output *out;
    open_line line;
    bool has_wrapped;
};

value_writer *new_value_writer(h5q_file *file) {
    value_writer *w = must_allocate(1, sizeof *w);
    w->file = file;
    w->slot_count = h5q_slot_count(file);
    w->slots = must_allocate(w->slot_count, sizeof *w->slots);
    return w;
}

void free_value_writer(value_writer *w) {
    for (slot *s = w->slots; s < w->slots + w->slot_count; s++) {
        h5q_close_heap(s->printer.heap);
        free_cells(&s->cells);
        h5q_text_free(&s->lines);
    }
    free(w->slots);
    free(w);
}

static void break_slab(const value_writer *w, slot *s, uint64_t first, open_line line) {
    line_breaking *breaking = w->job->break_lines ? w->job->break_lines : break_lines;
    s->lines.size = 0;
    s->line = line;
    breaking(&w->layout, &s->cells, first, &s->line, &s->lines);
}

static bool starts_line(const value_writer *w, uint64_t ordinal) {
    if (ordinal == 0 || w->job->width == 0) return true;
    return !w->job->break_lines && ordinal % row_length(&w->layout) == 0 &&
           next_refill(w->layout.refills, ordinal) != ordinal;
}

/* A slab that starts a row is broken into lines here, in parallel. Within a long row the breaks depend on
 * the slab before, so they wait for their turn. */
static bool format_slab(void *context, const h5q_slab *slab) {
    const value_writer *w = context;
    slot *s = &w->slots[slab->slot];
    s->printer.style = w->job->style;
    s->printer.array = w->job->array;
    if (!s->printer.heap && h5q_describe(w->job->array)->type->indirect &&
        !(s->printer.heap = h5q_open_heap(w->file, NULL)))
        out_of_memory();
    format_cells(&s->cells, &s->printer, w->plan, slab->values[0], slab->lost[0], slab->count);
    s->has_lines = starts_line(w, slab->first);
    if (s->has_lines) break_slab(w, s, slab->first, (open_line){.column = LINE_FULL, .first = slab->first});
    return true;
}

static void take_ranges(line_layout *layout, const value_job *job) {
    const h5q_shape *shape = h5q_describe(job->array)->shape;
    layout->dims = shape->dims;
    layout->rank = shape->rank ? shape->rank : 1;
    layout->ranges[0] = (h5q_range){0, 1, 1, 1};
    for (unsigned d = 0; d < shape->rank; d++)
        layout->ranges[d] = job->selection ? job->selection[d] : (h5q_range){0, 1, shape->dims[d], 1};
}

/* h5dump numbers the values in a row of a subset upwards from its start, whatever the stride. */
static void number_as_subset(line_layout *layout) {
    h5q_range *row = &layout->ranges[layout->rank - 1];
    *row = (h5q_range){row->start, 1, row_length(layout), 1};
}

static void lay_out(line_layout *layout, const value_job *job) {
    layout->indent = job->indent;
    layout->width = job->width;
    layout->form = job->line_form;
    layout->shows_indices = job->shows_indices;
    take_ranges(layout, job);
    layout->has_selection = job->selection != NULL;
    const h5q_info *info = h5q_describe(job->array);
    bool is_buffered = info->kind == H5Q_DATASET && !job->selection;
    layout->refills = is_buffered ? refills_of(info->type, info->shape) : NO_REFILLS;
    if (job->is_subset) number_as_subset(layout);
    layout->comma_period = 1;
    /* No comma follows a plane of a subset. */
    for (unsigned d = job->is_subset && layout->rank > 2 ? layout->rank - 2 : 0; d < layout->rank; d++)
        layout->comma_period *= layout->ranges[d].count * layout->ranges[d].block;
}

static void report_failures(const value_writer *w, const cells *c, uint64_t first) {
    line_layout selected;
    take_ranges(&selected, w->job);
    for (size_t i = 0; i < c->failures.count; i++) {
        const h5q_lost_range *range = h5q_loss_at(&c->failures, i);
        h5q_loss loss = {.count = range->count, .cause = range->cause};
        coordinates_of(&selected, first + range->first, loss.first);
        coordinates_of(&selected, first + range->last, loss.last);
        w->job->lose(w->job->context, &loss);
    }
}

static bool write_slab(void *context, const h5q_slab *slab) {
    value_writer *w = context;
    slot *s = &w->slots[slab->slot];
    if (!s->has_lines) break_slab(w, s, slab->first, w->line);
    w->line = s->line;
    if (w->job->shows_progress) advance_progress(slab->count);
    w->has_wrapped |= s->cells.wraps;
    if (s->cells.failures.count) report_failures(w, &s->cells, slab->first);
    return output_write(w->out, s->lines.data, s->lines.size);
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    const value_writer *w = context;
    w->job->lose(w->job->context, loss);
    return true;
}

void begin_job_progress(value_job *job, const char *path) {
    const h5q_shape *shape = h5q_describe(job->array)->shape;
    uint64_t total = job->selection ? 1 : shape->elements;
    for (unsigned d = 0; job->selection && d < shape->rank; d++)
        total = h5q_mul(total, job->selection[d].count * job->selection[d].block);
    begin_progress(path, total);
    job->shows_progress = true;
}

h5q_status write_values(value_writer *w, const value_job *job, output *out, h5q_error *error) {
    const h5q_type *type = h5q_describe(job->array)->type;
    /* Holding back the text of a large array would cost more than it could save. */
    if (h5q_describe(job->array)->shape->elements > MOST_HELD_ELEMENTS) output_fill_gap(out);
    w->job = job;
    w->out = out;
    w->line = (open_line){0};
    w->has_wrapped = false;
    plan *compiled =
        job->plan || !needs_plan(type, job->style)
            ? NULL
            : compile_plan(type, job->style, job->indent + (job->is_deeper ? 2U : 1U) * INDENT_STEP);
    w->plan = job->plan ? job->plan : compiled;
    lay_out(&w->layout, job);
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = w,
                             .process = format_slab,
                             .finish = write_slab,
                             .lose = pass_loss};
    h5q_status status = h5q_scan(&job->array, 1, job->selection, &consumer, error);
    free_plan(compiled);
    return status;
}

size_t column_reached(const value_writer *w) {
    return w->line.column;
}

bool has_misnumbered_lines(const value_writer *w, const value_job *job) {
    if (!job->is_subset || !job->shows_indices || !w->has_wrapped) return false;
    h5q_range row = job->selection[w->layout.rank - 1];
    return row.count > 1 && row.stride != row.block;
}
