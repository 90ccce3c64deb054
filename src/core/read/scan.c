/* Reading the boxes of a scan's plan into windows, and handing those to the consumer as slabs. */
#include "core/read/scan.h"

#include "core/base/parallel.h"
#include "core/read/derived.h"
#include "core/read/scan_plan.h"
#include "core/read/scratch.h"
#include "core/read/twins.h"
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
    const uint8_t **lost, **missing;
    uint64_t *unwritten;
    h5q_decoded_slab *decoded; /* for each of the caller's arrays */
    h5q_error failure;         /* of decoding */
} slab_slot;

/* One of the caller's arrays. The plan has its stored elements in the same place, and then all the masks. */
typedef struct {
    const h5q_derivation *decoding; /* or NULL */
    size_t mask;                    /* the plan's array; 0 if there is none */
} scanned_array;

typedef struct {
    scanned_array *arrays;
    size_t array_count;
    h5q_scan_plan plan;
    const h5q_consumer *consumer;
    bool may_be_twins; /* the plan's first two arrays */
    h5q_batch batch;
    window *windows;
    slab_slot *slots;
    unsigned slot_count;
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
        if (i == 1 && s->may_be_twins && !w->lanes[0].sink.losses.count &&
            h5q_are_twins_in(plan->arrays, (h5q_scratch *[]){w->lanes[0].scratch, l->scratch},
                             plan->selection, box)) {
            memcpy(l->sink.data, w->lanes[0].sink.data, box->elements * l->sink.type->size);
            continue;
        }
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
static void describe_box(const scan *s, window_part part, slab_slot *own) {
    const h5q_planned_box *planned = &part.window->planned;
    if (planned->is_stored)
        h5q_box_within(s->plan.selection, &planned->box, part.offset, part.count, &own->box);
    else
        own->box = planned->box;
    assert(!planned->is_stored || own->box.elements == part.count);
    for (size_t i = 0; i < s->plan.array_count; i++)
        own->unwritten[i] =
            planned->is_stored ? count_unwritten(&part.window->lanes[i].sink, part) : own->box.elements;
    own->slab.first = own->box.ordinal;
    own->slab.box_start = own->box.first;
    own->slab.box_dims = own->box.length;
    own->slab.unwritten = own->unwritten;
    own->slab.is_uniform = !planned->is_stored;
}

static bool decode(const scan *s, slab_slot *own, size_t count) {
    for (size_t i = 0; i < s->array_count; i++) {
        const scanned_array *array = &s->arrays[i];
        if (!array->decoding) continue;
        h5q_input_slab input = {own->values[i], own->lost[i]}, mask = {0};
        if (array->mask) mask = (h5q_input_slab){own->values[array->mask], own->lost[array->mask]};
        h5q_decoded_slab *decoded = &own->decoded[i];
        if (!h5q_decode_slab(array->decoding, input, mask, count, decoded, &own->failure)) {
            if (s->array_count > 1) h5q_explain(&own->failure, "in %s", array->decoding->name);
            return false;
        }
        own->values[i] = decoded->values;
        own->lost[i] = decoded->lost;
        own->missing[i] = decoded->missing;
    }
    return true;
}

static bool process(const scan *s, window_part part, unsigned slot) {
    slab_slot *own = &s->slots[slot];
    for (size_t i = 0; i < s->plan.array_count; i++) {
        const h5q_sink *sink = &part.window->lanes[i].sink;
        bool has_loss = sink->lost && memchr(sink->lost + part.offset, 1, part.count);
        own->values[i] = sink->data + part.offset * sink->type->size;
        own->lost[i] = has_loss ? sink->lost + part.offset : NULL;
    }
    if (!decode(s, own, part.count)) return false;
    own->slab = (h5q_slab){.first = part.window->planned.box.ordinal + part.offset,
                           .count = part.count,
                           .values = own->values,
                           .lost = own->lost,
                           .slot = slot,
                           .missing = own->missing};
    if (s->plan.any_order) describe_box(s, part, own);
    return !s->consumer->process || s->consumer->process(s->consumer->context, &own->slab);
}

static bool finish(const scan *s, unsigned slot) {
    return !s->consumer->finish || s->consumer->finish(s->consumer->context, &s->slots[slot].slab);
}

static bool release_held_loss(scan *s) {
    if (!s->held.count) return true;
    h5q_loss loss = {.array = s->held_array, .count = s->held.count, .cause = s->held.cause};
    for (size_t i = 0; s->held_array >= s->array_count && i < s->array_count; i++)
        if (s->arrays[i].mask == s->held_array) loss.array = i;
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
    s->may_be_twins = s->plan.array_count > 1 && h5q_may_be_twins(s->plan.arrays[0], s->plan.arrays[1]);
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

/* Have the plan read what the caller's arrays are decoded from. */
static bool list_inputs(scan *s, const h5q_array *const *arrays, h5q_error *err) {
    const h5q_array **inputs = h5q_arena_array(&s->arena, 2 * s->array_count, sizeof(void *), err);
    s->arrays = h5q_arena_array(&s->arena, s->array_count, sizeof *s->arrays, err);
    if (!inputs || !s->arrays) return false;
    size_t count = s->array_count;
    for (size_t i = 0; i < s->array_count; i++) {
        inputs[i] = h5q_skip_aliases(arrays[i]);
        if (!h5q_is_decoded(inputs[i])) continue;
        const h5q_derivation *decoding = s->arrays[i].decoding = inputs[i]->derivation;
        inputs[i] = decoding->input;
        if (!decoding->mask) continue;
        s->arrays[i].mask = count;
        inputs[count++] = decoding->mask;
    }
    s->plan.arrays = inputs;
    s->plan.array_count = count;
    for (size_t i = 0; i < count; i++)
        if (!h5q_check_readable(inputs[i], err)) return false;
    return true;
}

static bool allocate(scan *s, h5q_error *err) {
    const h5q_scan_plan *plan = &s->plan;
    size_t arrays = plan->array_count;
    unsigned slots = plan->is_wide ? 2 * plan->threads : plan->boxes_at_once;
    s->windows = h5q_arena_array(&s->arena, plan->boxes_at_once, sizeof *s->windows, err);
    s->slots = h5q_arena_array(&s->arena, slots, sizeof *s->slots, err);
    for (unsigned i = 0; i < slots && h5q_ok(err); i++) {
        s->slots[i].values = h5q_arena_array(&s->arena, arrays, sizeof(void *), err);
        s->slots[i].lost = h5q_arena_array(&s->arena, arrays, sizeof(void *), err);
        s->slots[i].unwritten = h5q_arena_array(&s->arena, arrays, sizeof(uint64_t), err);
        s->slots[i].missing = h5q_arena_array(&s->arena, s->array_count, sizeof(void *), err);
        s->slots[i].decoded = h5q_arena_array(&s->arena, s->array_count, sizeof(h5q_decoded_slab), err);
        if (h5q_ok(err)) s->slot_count++;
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

/* Also passes on the failure of any slot or lane. */
static void release(scan *s, h5q_error *err) {
    for (unsigned n = 0; n < s->slot_count; n++) {
        if (h5q_ok(err) && !h5q_ok(&s->slots[n].failure)) *err = s->slots[n].failure;
        for (size_t i = 0; i < s->array_count; i++) h5q_free_decoded_slab(&s->slots[n].decoded[i]);
    }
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
    if (!selection->is_everything || count > H5Q_SLAB_ELEMENTS || array->space->editor) return NULL;
    const void *values = array->layout.compact;
    if (array->storage.layout != H5Q_COMPACT) {
        h5q_error error;
        if (size > SMALL_ARRAY_BYTES || !h5q_is_stored_contiguously(array) ||
            h5q_wants_prefetch(array->space) || array->space->store->is_live ||
            !h5q_read_at(array->space, array->layout.address, room, size, "values", h5q_clear(&error)))
            return NULL;
        values = room;
    }
    return h5q_count_within(array->type, values, count, H5Q_SLAB_VARIABLE_BYTES) == count ? values : NULL;
}

static bool hand_over(const h5q_array *stored, const h5q_derivation *decoding, const void *values,
                      const h5q_consumer *consumer, h5q_error *err) {
    static const uint64_t zeros[H5Q_MAX_RANK];
    size_t count = stored->shape.elements;
    if (h5q_has_padding(stored->type)) h5q_warn_of_padding(stored, values, count);
    h5q_decoded_slab decoded = {.values = values};
    h5q_slab slab = {
        .count = count, .values = &decoded.values, .lost = &decoded.lost, .missing = &decoded.missing};
    if (consumer->any_order) {
        slab.box_start = slab.unwritten = zeros;
        slab.box_dims = stored->shape.dims;
    }
    h5q_input_slab input = {.values = values}, no_mask = {0};
    bool completed = (!decoding || h5q_decode_slab(decoding, input, no_mask, count, &decoded, err)) &&
                     (!consumer->process || consumer->process(consumer->context, &slab)) &&
                     (!consumer->finish || consumer->finish(consumer->context, &slab));
    if (decoding) h5q_free_decoded_slab(&decoded);
    return completed;
}

bool h5q_scan_arrays(const h5q_array *const *arrays, size_t count, const h5q_checked_selection *selection,
                     const h5q_consumer *consumer, h5q_error *err) {
    if (selection->elements == 0) return true;
    const h5q_array *first = h5q_skip_aliases(arrays[0]);
    const h5q_derivation *decoding = h5q_is_decoded(first) ? first->derivation : NULL;
    const h5q_array *stored = decoding ? decoding->input : first;
    bool reads_one_array = count == 1 && !(decoding && decoding->mask);
    _Alignas(max_align_t) uint8_t room[SMALL_ARRAY_BYTES];
    const void *values = reads_one_array ? values_of_one_slab(stored, selection, room) : NULL;
    bool completed;
    if (values) {
        completed = hand_over(stored, decoding, values, consumer, err);
    } else {
        scan s = {.array_count = count,
                  .plan = {.selection = selection, .any_order = consumer->any_order},
                  .consumer = consumer,
                  .arena = {.budget = UINT64_MAX}};
        completed = list_inputs(&s, arrays, err) && h5q_plan_scan(&s.plan, err) && allocate(&s, err) &&
                    scan_batches(&s, err);
        completed = release_held_loss(&s) && completed;
        release(&s, err);
    }
    return completed || h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}
