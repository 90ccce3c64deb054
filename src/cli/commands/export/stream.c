#include "cli/commands/export/stream.h"

#include "cli/commands/export/keys.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/model/object.h"
#include "core/model/vlen_walk.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

/* Variable-length values can make a slab's result any size. A worker stops at SLOT_BYTES, which it checks
 * after each short batch, and the rest is converted when it is the slab's turn to be delivered. */
enum { SLOT_BYTES = 4 << 20, SHORT_BATCH = 16 };

typedef struct {
    _Alignas(64) batch batch; /* no two threads share a cache line */
    h5q_textbuf result;
} slot;

typedef struct {
    const stream *stream;
    size_t batch_length, slot_count;
    slot *slots;
    loss_log *logs;    /* for each input */
    bool checks_sizes; /* and each batch is one element */
    bool has_lost;
} pass;

static bool refuse_shape(const export_job *job, const export_input *input) {
    h5q_textbuf own = {0}, first = {0};
    h5q_append_shape_summary(&own, &input->view->shape);
    h5q_append_shape_summary(&first, &job->inputs->view->shape);
    refuse(job, input, "has the shape %s; expected %s, to go beside %s (--format json takes any shapes)",
           h5q_text_string(&own), h5q_text_string(&first), job->inputs->path);
    h5q_text_free(&own);
    h5q_text_free(&first);
    return false;
}

static bool is_same_slice(const slice *a, const slice *b, unsigned rank) {
    for (unsigned d = 0; d < rank; d++)
        for (uint64_t i = 0;
             (a->lists[d] || b->lists[d]) && i < h5q_min(a->ranges[d].count, b->ranges[d].count); i++)
            if (h5q_sliced_index(a, d, i) != h5q_sliced_index(b, d, i)) return false;
    return a->rank == b->rank && a->turn.period == b->turn.period && a->turn.first == b->turn.first &&
           memcmp(a->ranges, b->ranges, rank * sizeof *a->ranges) == 0;
}

bool align_shapes(const export_job *job) {
    const export_input *first = job->inputs, *odd = NULL;
    bool are_single = true;
    for (const export_input *input = first; input < first + job->input_count; input++) {
        are_single &= input->view->shape.elements == 1 && input->slice.elements == 1;
        if (odd) continue;
        if (!h5q_is_same_shape(&input->view->shape, &first->view->shape))
            odd = input;
        else if (!is_same_slice(&input->slice, &first->slice, first->view->shape.rank))
            return refuse(job, input, "has other coordinates than %s, so --at takes another part of it",
                          first->path);
    }
    if (!odd) return check_same_coordinates(job);
    if (!are_single) return refuse_shape(job, odd);
    for (size_t i = 0; i < job->input_count; i++) {
        job->inputs[i].slice.rank = 1;
        job->inputs[i].slice.dims[0] = 1;
    }
    return true;
}

static bool lists_losses(const stream *s) {
    return !s->is_first_pass || !s->job->settings->salvage;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    pass *p = context;
    if (lists_losses(p->stream)) log_loss(&p->logs[loss->array], loss);
    p->has_lost = true;
    return p->stream->job->settings->salvage;
}

/* A writer may take an element apart, and so would not notice that the whole is past the limit. */
static void check_sizes(batch *b) {
    for (size_t i = 0; i < b->stream->input_count; i++) {
        const export_input *input = &b->stream->inputs[i];
        b->inputs[i].is_refused = false;
        const uint8_t *element = element_at(b, i, b->from);
        if (!element || h5q_check_element_size(b->printer.heap, input->view->source, input->compiled->root,
                                               element, &b->printer.error))
            continue;
        lose_element(b, i, b->from);
        b->inputs[i].is_refused = true;
    }
}

static void convert_some(const pass *p, slot *s) {
    batch *b = &s->batch;
    s->result.size = 0;
    while (b->to < b->slab->count && s->result.size < SLOT_BYTES) {
        b->from = b->to;
        b->to += h5q_min(p->batch_length, b->slab->count - b->from);
        if (p->checks_sizes) check_sizes(b);
        p->stream->convert(p->stream->context, b);
    }
}

static bool convert_slab(void *context, const h5q_slab *slab) {
    const pass *p = context;
    slot *s = &p->slots[slab->slot];
    s->batch.slab = slab;
    s->batch.to = 0;
    if (p->checks_sizes && !s->batch.printer.heap) {
        s->batch.printer.heap = h5q_open_heap(p->stream->job->file, NULL);
        if (!s->batch.printer.heap) out_of_memory();
    }
    convert_some(p, s);
    return true;
}

/* False if there are losses and they end the export. The scan reports those that it found itself. */
static bool settle_losses(pass *p, batch *b) {
    bool is_whole = true;
    for (size_t i = 0; i < p->stream->input_count; i++) {
        held_losses *held = &b->inputs[i].losses;
        is_whole &= !b->slab->lost[i] && !held->count;
        if (lists_losses(p->stream)) log_held_losses(held, &p->stream->inputs[i].slice, &p->logs[i]);
        held->count = 0;
    }
    p->has_lost |= !is_whole;
    return is_whole || p->stream->job->settings->salvage;
}

static bool deliver(const stream *s, const h5q_textbuf *result) {
    if (!result->size) return true;
    return s->deliver ? s->deliver(s->context, result->data, result->size)
                      : output_write(s->job->out, result->data, result->size);
}

static bool deliver_slab(void *context, const h5q_slab *slab) {
    pass *p = context;
    slot *s = &p->slots[slab->slot];
    for (s->batch.slab = slab;; convert_some(p, s)) {
        if (!settle_losses(p, &s->batch) || !deliver(p->stream, &s->result)) return false;
        if (s->batch.to == slab->count) break;
    }
    advance_progress(slab->count);
    return true;
}

static void start_pass(pass *p, const stream *s) {
    *p = (pass){.stream = s, .batch_length = SIZE_MAX};
    p->logs = must_allocate(s->input_count, sizeof *p->logs);
    for (size_t i = 0; i < s->input_count; i++) {
        const export_input *input = &s->inputs[i];
        p->logs[i] =
            (loss_log){.reporter = s->job->reporter, .path = input->path, .rank = input->view->shape.rank};
        if (input->type->indirect) p->batch_length = SHORT_BATCH;
        p->checks_sizes |= input->compiled->root->can_multiply;
    }
    if (s->has_large_results || p->checks_sizes) p->batch_length = 1;
    p->slot_count = h5q_slot_count(s->job->file);
    p->slots = aligned_alloc(_Alignof(slot), p->slot_count * sizeof(slot));
    if (!p->slots) out_of_memory();
    for (slot *each = p->slots; each < p->slots + p->slot_count; each++)
        *each = (slot){.batch = {.printer = {.out = &each->result},
                                 .stream = s,
                                 .inputs = must_allocate(s->input_count, sizeof(batch_input))}};
}

static void end_pass(pass *p) {
    for (size_t i = 0; i < p->stream->input_count; i++) close_loss_log(&p->logs[i]);
    for (slot *s = p->slots; s < p->slots + p->slot_count; s++) {
        h5q_close_heap(s->batch.printer.heap);
        for (size_t i = 0; i < p->stream->input_count; i++) h5q_vector_free(&s->batch.inputs[i].losses);
        free(s->batch.inputs);
        h5q_text_free(&s->batch.scratch);
        h5q_text_free(&s->result);
    }
    free(p->slots);
    free(p->logs);
}

static h5q_status scan(const stream *s, const export_input *inputs, size_t count,
                       const h5q_consumer *consumer, h5q_error *error) {
    const data_view **views = must_allocate(count, sizeof(void *));
    for (size_t i = 0; i < count; i++) views[i] = inputs[i].view;
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(&inputs->slice, inputs->view->shape.rank, axes);
    if (s->by_columns)
        h5q_scan_view_by_columns(inputs->view, axes, consumer, error);
    else
        h5q_scan_views(views, count, axes, consumer, error);
    free(views);
    return error->code;
}

static bool stop(void *context, const h5q_slab *slab) {
    (void)context, (void)slab;
    return false;
}

/* A scan does not say which of its arrays failed, so each is tried alone. NULL if none fails at once. */
static const char *path_at_fault(const stream *s, h5q_status status) {
    h5q_error error;
    h5q_consumer probe = {.size = sizeof probe, .finish = stop};
    for (size_t i = 0; i < s->input_count; i++)
        if (s->input_count == 1 || scan(s, &s->inputs[i], 1, &probe, &error) == status)
            return s->inputs[i].path;
    return NULL;
}

bool run_stream(const stream *s) {
    pass p;
    start_pass(&p, s);
    if (!s->job->is_terminal) begin_progress(s->inputs->path, s->inputs->slice.elements);
    h5q_error error;
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &p,
                             .process = convert_slab,
                             .finish = deliver_slab,
                             .lose = note_loss};
    h5q_status status = scan(s, s->inputs, s->input_count, &consumer, &error);
    end_progress();
    end_pass(&p);
    if (status != H5Q_OK && status != H5Q_STOPPED)
        report_error(s->job->reporter, path_at_fault(s, status), &error);
    else if (p.has_lost && !s->job->settings->salvage)
        complain("the export stopped at lost values; --salvage writes all that is intact");
    return status == H5Q_OK;
}
