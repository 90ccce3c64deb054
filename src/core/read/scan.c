/* Reading the boxes of a scan's plan into windows, and handing those to the consumer as slabs. */
#include "core/read/scan.h"

#include "core/base/parallel.h"
#include "core/read/read.h"
#include "core/read/scan_plan.h"
#include "core/read/scratch.h"
#include "core/read/warning.h"
#include "core/type/padding.h"
#include "core/type/variable_bytes.h"

#include <assert.h>
#include <stdlib.h>

/* Lost elements that are reported as one loss, so that the caller soon hears of a vast one. */
enum { MOST_HELD = 1 << 26 };
enum { SMALL_ARRAY_BYTES = 2 << 10 };

/* One array's part of a window. */
typedef struct {
    h5q_sink sink;
    h5q_buffer values;
    h5q_scratch *scratch;
} lane;

/* The values of one box. Of a box that is not stored, it holds only the first element. */
typedef struct {
    h5q_planned_box planned;
    uint64_t elements;
    lane *lanes;
} window;

/* The elements of a window that make one slab. */
typedef struct {
    window *window;
    uint64_t offset, count;
} window_part;

/* What the slab in one slot points at. */
typedef struct {
    h5q_slab slab;
    h5q_box box;
    const void **values;
    const uint8_t **lost;
    uint64_t *unwritten;
} slab_view;

typedef struct {
    h5q_scan_plan plan;
    const h5q_consumer *consumer;
    h5q_batch batch;
    window *windows;
    slab_view *views; /* one for each slot */
    h5q_arena arena;

    /* Of wide boxes. */
    uint64_t first_box; /* in the batch, of the first window */
    h5q_vector parts;

    /* A loss is held back in case the next continues it. */
    size_t held_array;
    h5q_lost_range held;
} scan;

static bool fill_window(const scan *s, window *w, uint64_t index) {
    const h5q_scan_plan *plan = &s->plan;
    h5q_batch_box(plan, &s->batch, index, &w->planned);
    h5q_box first_element;
    const h5q_box *box = &w->planned.box;
    if (!w->planned.is_stored) {
        h5q_box_within(plan->selection, box, 0, 1, &first_element);
        box = &first_element;
    }
    w->elements = box->elements;
    /* In row order the first box may be short, and its buffer would soon be replaced. */
    uint64_t room = plan->any_order ? box->elements : plan->box_elements;
    for (size_t i = 0; i < plan->array_count; i++) {
        lane *l = &w->lanes[i];
        if (!h5q_aim_sink_at_buffer(&l->sink, &plan->arrays[i]->storage, &l->values, room, box->elements))
            return false;
        h5q_request request = {.array = plan->arrays[i],
                               .sink = &l->sink,
                               .threads = plan->threads_per_box,
                               .scratch = l->scratch,
                               .uses_cache = box->elements == plan->selection->elements &&
                                             h5q_is_worth_caching(plan->arrays[i], plan->selection)};
        if (!h5q_read_box(&request, plan->selection, box, 0)) return false;
    }
    return true;
}

/* A lost element is not fill, even where a virtual dataset had put fill under it. */
static uint64_t count_unwritten(const h5q_sink *sink, window_part part) {
    uint64_t count = 0;
    for (uint64_t i = part.offset; sink->unwritten && i < part.offset + part.count; i++)
        count += sink->unwritten[i] && !(sink->lost && sink->lost[i]);
    return count;
}

/* Add what only a scan in any order tells. */
static void describe_box(const scan *s, window_part part, slab_view *view) {
    const h5q_planned_box *planned = &part.window->planned;
    if (planned->is_stored)
        h5q_box_within(s->plan.selection, &planned->box, part.offset, part.count, &view->box);
    else
        view->box = planned->box;
    assert(!planned->is_stored || view->box.elements == part.count);
    for (size_t i = 0; i < s->plan.array_count; i++)
        view->unwritten[i] =
            planned->is_stored ? count_unwritten(&part.window->lanes[i].sink, part) : view->box.elements;
    view->slab.first = view->box.ordinal;
    view->slab.box_start = view->box.first;
    view->slab.box_dims = view->box.length;
    view->slab.unwritten = view->unwritten;
    view->slab.is_uniform = !planned->is_stored;
}

static bool process(const scan *s, window_part part, unsigned slot) {
    slab_view *view = &s->views[slot];
    for (size_t i = 0; i < s->plan.array_count; i++) {
        const h5q_sink *sink = &part.window->lanes[i].sink;
        bool has_loss = sink->lost && memchr(sink->lost + part.offset, 1, part.count);
        view->values[i] = sink->data + part.offset * sink->type->size;
        view->lost[i] = has_loss ? sink->lost + part.offset : NULL;
    }
    view->slab = (h5q_slab){.first = part.window->planned.box.ordinal + part.offset,
                            .count = part.count,
                            .values = view->values,
                            .lost = view->lost,
                            .slot = slot};
    if (s->plan.any_order) describe_box(s, part, view);
    return !s->consumer->process || s->consumer->process(s->consumer->context, &view->slab);
}

static bool finish(const scan *s, unsigned slot) {
    return !s->consumer->finish || s->consumer->finish(s->consumer->context, &s->views[slot].slab);
}

static bool release_held_loss(scan *s) {
    if (!s->held.count) return true;
    h5q_loss loss = {.array = s->held_array, .count = s->held.count, .cause = s->held.cause};
    h5q_coordinates_of(s->plan.selection, s->held.first, loss.first);
    h5q_coordinates_of(s->plan.selection, s->held.last, loss.last);
    s->held.count = 0;
    return s->consumer->lose(s->consumer->context, &loss);
}

static bool hold_loss(scan *s, size_t array, const h5q_box *box, const h5q_lost_range *range) {
    h5q_box first, last;
    h5q_box_within(s->plan.selection, box, range->first, 1, &first);
    h5q_box_within(s->plan.selection, box, range->last, 1, &last);
    if (!s->held.count || s->held_array != array || !h5q_is_same_cause(&s->held.cause, &range->cause)) {
        if (!release_held_loss(s)) return false;
        s->held_array = array;
        s->held = (h5q_lost_range){.first = first.ordinal, .cause = range->cause};
    }
    s->held.first = h5q_min(s->held.first, first.ordinal);
    s->held.last = h5q_max(s->held.last, last.ordinal);
    s->held.count += range->count;
    return s->held.count < MOST_HELD || release_held_loss(s);
}

static bool report_losses(scan *s, window *w) {
    for (size_t i = 0; i < s->plan.array_count; i++) {
        h5q_sink *sink = &w->lanes[i].sink;
        h5q_sort_losses(&sink->losses);
        for (size_t g = 0; g < sink->losses.count; g++)
            if (!hold_loss(s, i, &w->planned.box, h5q_loss_at(&sink->losses, g))) return false;
    }
    return true;
}

static bool read_and_process(void *context, uint64_t task, unsigned slot) {
    const scan *s = context;
    assert(slot < s->plan.boxes_at_once);
    window *w = &s->windows[slot];
    return fill_window(s, w, task) && process(s, (window_part){w, 0, w->elements}, slot);
}

static bool report_and_finish(void *context, uint64_t task, unsigned slot) {
    (void)task;
    scan *s = context;
    return report_losses(s, &s->windows[slot]) && finish(s, slot);
}

static bool fill_wide_window(void *context, uint64_t task, unsigned slot) {
    (void)slot;
    const scan *s = context;
    return fill_window(s, &s->windows[task], s->first_box + task);
}

static bool divide_into_slabs(void *context, uint64_t task, unsigned slot) {
    (void)slot;
    scan *s = context;
    const h5q_scan_plan *plan = &s->plan;
    window *w = &s->windows[task];
    for (uint64_t offset = 0, count; offset < w->elements; offset += count) {
        uint64_t room = plan->slab_elements - (plan->any_order ? 0 : offset % plan->slab_elements);
        count = h5q_min(room, w->elements - offset);
        for (const lane *l = w->lanes; l < w->lanes + plan->array_count; l++)
            count = h5q_count_within(l->sink.type, l->sink.data + offset * l->sink.type->size, count,
                                     H5Q_SLAB_VARIABLE_BYTES);
        if (plan->any_order) {
            h5q_box box;
            h5q_box_within(plan->selection, &w->planned.box, offset, count, &box);
            count = box.elements;
        }
        window_part *part = h5q_vector_push(&s->parts, sizeof *part, &w->lanes->sink.failure);
        if (!part) return false;
        *part = (window_part){w, offset, count};
    }
    return true;
}

static bool process_part(void *context, uint64_t task, unsigned slot) {
    const scan *s = context;
    return process(s, ((const window_part *)s->parts.items)[task], slot);
}

static bool finish_part(void *context, uint64_t task, unsigned slot) {
    scan *s = context;
    window_part part = ((const window_part *)s->parts.items)[task];
    return (part.offset > 0 || report_losses(s, part.window)) && finish(s, slot);
}

static bool scan_batch(scan *s) {
    const h5q_scan_plan *plan = &s->plan;
    if (!plan->is_wide)
        return h5q_run_ordered(plan->threads, s->batch.count, read_and_process, report_and_finish, s);
    for (s->first_box = 0; s->first_box < s->batch.count; s->first_box += plan->boxes_at_once) {
        uint64_t windows = h5q_min(plan->boxes_at_once, s->batch.count - s->first_box);
        s->parts.count = 0;
        /* The windows before one that fails are still handed over, as they would be by a single thread. */
        bool is_filled =
            h5q_run_ordered(plan->boxes_at_once, windows, fill_wide_window, divide_into_slabs, s);
        unsigned threads = s->consumer->process ? plan->threads : 1;
        if (!h5q_run_ordered(threads, s->parts.count, process_part, finish_part, s) || !is_filled)
            return false;
    }
    return true;
}

/* Each batch is planned, and so prefetched, while the one before it is still to be read. */
static bool scan_batches(scan *s, h5q_error *err) {
    h5q_batch next = {0};
    bool going = h5q_next_batch(&s->plan, &s->batch, err);
    while (going && s->batch.count) {
        going = h5q_next_batch(&s->plan, &next, err) && scan_batch(s);
        h5q_batch done = s->batch;
        s->batch = next;
        next = done;
    }
    h5q_vector_free(&next.boxes);
    return going;
}

static bool allocate(scan *s, h5q_error *err) {
    const h5q_scan_plan *plan = &s->plan;
    size_t arrays = plan->array_count;
    unsigned slots = plan->is_wide ? 2 * plan->threads : plan->boxes_at_once;
    s->windows = h5q_arena_array(&s->arena, plan->boxes_at_once, sizeof *s->windows, err);
    s->views = h5q_arena_array(&s->arena, slots, sizeof *s->views, err);
    for (unsigned i = 0; i < slots && h5q_ok(err); i++) {
        s->views[i].values = h5q_arena_array(&s->arena, arrays, sizeof(void *), err);
        s->views[i].lost = h5q_arena_array(&s->arena, arrays, sizeof(void *), err);
        s->views[i].unwritten = h5q_arena_array(&s->arena, arrays, sizeof(uint64_t), err);
    }
    for (unsigned w = 0; w < plan->boxes_at_once && h5q_ok(err); w++) {
        lane *lanes = h5q_arena_alloc(&s->arena, arrays * sizeof *lanes, err);
        h5q_scratch *scratch =
            h5q_arena_array(&s->arena, arrays * plan->threads_per_box, sizeof *scratch, err);
        if (!lanes || !scratch) return false;
        for (size_t i = 0; i < arrays; i++) {
            h5q_init_sink(&lanes[i].sink, plan->arrays[i]->type, s->consumer->lose);
            lanes[i].sink.flags_unwritten = plan->any_order;
            lanes[i].values = (h5q_buffer){0};
            lanes[i].scratch = scratch + i * plan->threads_per_box;
        }
        s->windows[w].lanes = lanes;
    }
    return h5q_ok(err);
}

/* Also passes on the failure of any lane. */
static void release(scan *s, h5q_error *err) {
    for (window *w = s->windows; w && w < s->windows + s->plan.boxes_at_once && w->lanes; w++) {
        for (lane *l = w->lanes; l < w->lanes + s->plan.array_count; l++) {
            if (h5q_ok(err) && !h5q_ok(&l->sink.failure)) *err = l->sink.failure;
            h5q_free_sink(&l->sink);
            h5q_buffer_free(&l->values);
            h5q_free_scratch(l->scratch, s->plan.threads_per_box);
        }
    }
    h5q_vector_free(&s->parts);
    h5q_vector_free(&s->batch.boxes);
    h5q_arena_free(&s->arena);
    h5q_free_scan_plan(&s->plan);
}

/* All the values of an array so small that planning would take longer than reading; otherwise NULL. Those of
 * an attribute or a compact dataset are in memory already. A failed read is left to the plan, which can
 * tell what is lost. */
static const void *values_of_one_slab(const h5q_array *array, const h5q_checked_selection *selection,
                                      void *room) {
    uint64_t count = selection->elements, size = h5q_mul(count, array->type->size);
    if (!selection->is_everything || count > H5Q_SLAB_ELEMENTS) return NULL;
    const void *values = array->layout.compact;
    if (array->storage.layout != H5Q_COMPACT) {
        h5q_error error;
        if (size > SMALL_ARRAY_BYTES || !h5q_is_stored_contiguously(array) ||
            h5q_wants_prefetch(array->space) ||
            !h5q_read_at(array->space, array->layout.address, room, size, "values", h5q_clear(&error)))
            return NULL;
        values = room;
    }
    return h5q_count_within(array->type, values, count, H5Q_SLAB_VARIABLE_BYTES) == count ? values : NULL;
}

static bool hand_over(const h5q_array *array, const void *values, const h5q_consumer *consumer) {
    static const uint64_t zeros[H5Q_MAX_RANK];
    const uint8_t *lost = NULL;
    if (h5q_has_padding(array->type)) h5q_warn_of_padding(array, values, array->shape.elements);
    h5q_slab slab = {.count = array->shape.elements, .values = &values, .lost = &lost};
    if (consumer->any_order) {
        slab.box_start = slab.unwritten = zeros;
        slab.box_dims = array->shape.dims;
    }
    return (!consumer->process || consumer->process(consumer->context, &slab)) &&
           (!consumer->finish || consumer->finish(consumer->context, &slab));
}

bool h5q_scan_arrays(const h5q_array *const *arrays, size_t count, const h5q_checked_selection *selection,
                     const h5q_consumer *consumer, h5q_error *err) {
    if (selection->elements == 0) return true;
    for (size_t i = 0; i < count; i++)
        if (!h5q_check_readable(arrays[i], err)) return false;
    bool completed;
    _Alignas(max_align_t) uint8_t room[SMALL_ARRAY_BYTES];
    const void *values = count == 1 ? values_of_one_slab(arrays[0], selection, room) : NULL;
    if (values) {
        completed = hand_over(arrays[0], values, consumer);
    } else {
        scan s = {.plan = {.arrays = arrays,
                           .array_count = count,
                           .selection = selection,
                           .any_order = consumer->any_order},
                  .consumer = consumer,
                  .arena = {.budget = UINT64_MAX}};
        completed = h5q_plan_scan(&s.plan, err) && allocate(&s, err) && scan_batches(&s, err);
        completed = release_held_loss(&s) && completed;
        release(&s, err);
    }
    return completed || h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}
