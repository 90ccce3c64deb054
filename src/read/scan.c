/* A slab is small enough to stay in a core's cache. Where a band of chunks is that small too, each thread
 * reads a slab and processes it. Otherwise all threads first decode the chunks of a wide window, and then
 * process it slab by slab. So it is with variable-length values too, whose slabs are cut by weight. */
#include "read/scan.h"

#include "base/parallel.h"
#include "read/read.h"
#include "read/scratch.h"
#include "select/partition.h"
#include "type/variable_bytes.h"

#include <stdlib.h>

enum {
    SLAB_ELEMENTS = 16 << 10,
    SLAB_BYTES = 256 << 10,
    SLAB_WEIGHT = 128 << 10, /* bytes of variable-length values */
    BANDS_AS_SLABS = 4,      /* a band up to this many slabs is taken as one */
    SLABS_WEIGHED = 4,       /* for each thread, in a window that is wide only to be cut by weight */
    WINDOW_BYTES = 8 << 20,
    MOST_HELD = 1 << 26 /* lost elements, so that the caller soon hears of a vast loss */
};

/* One array's part of a window. */
typedef struct {
    h5q_sink sink;
    h5q_buffer values;
    h5q_scratch *scratch;
} lane;

typedef struct {
    uint64_t ordinal, elements;
    lane *lanes;
} window;

typedef struct {
    h5q_slab slab;
    const void **values;
    const uint8_t **lost;
} slab_view;

typedef struct {
    const h5q_array *const *arrays;
    size_t array_count;
    const h5q_checked_selection *selection;
    const h5q_consumer *consumer;
    h5q_partition cuts;
    uint64_t slab_elements;
    unsigned threads, threads_per_window, window_count;
    window *windows;
    h5q_vector ends;  /* of uint64_t: where each slab of a wide window ends */
    slab_view *views; /* one for each slot */
    h5q_arena arena;
    size_t held_array; /* a loss is held back in case the next continues it */
    h5q_gap held;
} scan;

static bool fill_window(const scan *s, window *w, uint64_t cut) {
    h5q_box box;
    h5q_partition_box(&s->cuts, cut, &box);
    w->ordinal = box.ordinal;
    w->elements = box.elements;
    for (size_t i = 0; i < s->array_count; i++) {
        lane *l = &w->lanes[i];
        if (!h5q_buffer_reserve(&l->values, h5q_mul(s->cuts.step * s->cuts.inner, l->sink.type->size),
                                &l->sink.failure))
            return false;
        h5q_aim_sink(&l->sink, l->values.data, box.elements);
        h5q_request request = {
            .array = s->arrays[i], .sink = &l->sink, .threads = s->threads_per_window, .scratch = l->scratch};
        if (!h5q_read_box(&request, s->selection, &box)) return false;
    }
    return true;
}

static bool process(const scan *s, const window *w, uint64_t offset, uint64_t count, unsigned slot) {
    slab_view *view = &s->views[slot];
    for (size_t i = 0; i < s->array_count; i++) {
        const h5q_sink *sink = &w->lanes[i].sink;
        view->values[i] = sink->data + offset * sink->type->size;
        view->lost[i] = sink->lost && memchr(sink->lost + offset, 1, count) ? sink->lost + offset : NULL;
    }
    view->slab = (h5q_slab){.first = w->ordinal + offset,
                            .count = count,
                            .values = view->values,
                            .lost = view->lost,
                            .slot = slot};
    return !s->consumer->process || s->consumer->process(s->consumer->context, &view->slab);
}

static bool finish(void *context, uint64_t task, unsigned slot) {
    (void)task;
    const scan *s = context;
    return !s->consumer->finish || s->consumer->finish(s->consumer->context, &s->views[slot].slab);
}

static bool release_held_loss(scan *s) {
    if (!s->held.count) return true;
    h5q_loss loss = {.array = s->held_array, .count = s->held.count, .cause = s->held.cause};
    h5q_coordinates_of(s->selection, s->held.first, loss.first);
    h5q_coordinates_of(s->selection, s->held.last, loss.last);
    s->held.count = 0;
    return s->consumer->lose(s->consumer->context, &loss);
}

static bool hold_loss(scan *s, size_t array, uint64_t ordinal, const h5q_gap *gap) {
    if (!s->held.count || s->held_array != array || !h5q_same_cause(&s->held.cause, &gap->cause)) {
        if (!release_held_loss(s)) return false;
        s->held_array = array;
        s->held.first = ordinal + gap->first;
        s->held.cause = gap->cause;
    }
    s->held.last = ordinal + gap->last;
    s->held.count += gap->count;
    return s->held.count < MOST_HELD || release_held_loss(s);
}

static bool report_losses(scan *s, window *w) {
    for (size_t i = 0; i < s->array_count; i++) {
        h5q_sink *sink = &w->lanes[i].sink;
        h5q_sort_gaps(sink);
        for (size_t g = 0; g < sink->gaps.count; g++)
            if (!hold_loss(s, i, w->ordinal, (const h5q_gap *)sink->gaps.items + g)) return false;
    }
    return true;
}

static bool read_and_process(void *context, uint64_t task, unsigned slot) {
    const scan *s = context;
    window *w = &s->windows[slot];
    return fill_window(s, w, task) && process(s, w, 0, w->elements, slot);
}

static bool report_and_finish(void *context, uint64_t task, unsigned slot) {
    scan *s = context;
    return report_losses(s, &s->windows[slot]) && finish(s, task, slot);
}

static bool process_part(void *context, uint64_t task, unsigned slot) {
    const scan *s = context;
    const uint64_t *ends = s->ends.items, offset = task ? ends[task - 1] : 0;
    return process(s, s->windows, offset, ends[task] - offset, slot);
}

static bool cut_into_slabs(scan *s, const window *w) {
    s->ends.count = 0;
    for (uint64_t offset = 0, count; offset < w->elements; offset += count) {
        count = h5q_min(s->slab_elements - offset % s->slab_elements, w->elements - offset);
        for (const lane *l = w->lanes; l < w->lanes + s->array_count; l++)
            count = h5q_count_within(l->sink.type, l->sink.data + offset * l->sink.type->size, count,
                                     SLAB_WEIGHT);
        uint64_t *end = h5q_vector_push(&s->ends, sizeof *end, &w->lanes->sink.failure);
        if (!end) return false;
        *end = offset + count;
    }
    return true;
}

static bool scan_wide_windows(scan *s) {
    unsigned threads = s->consumer->process ? s->threads : 1;
    for (uint64_t cut = 0; cut < s->cuts.count; cut++)
        if (!fill_window(s, s->windows, cut) || !report_losses(s, s->windows) ||
            !cut_into_slabs(s, s->windows) ||
            !h5q_run_ordered(threads, s->ends.count, process_part, finish, s))
            return false;
    return true;
}

/* Plan the cuts around the array with the largest band. True if they are wide windows. */
static bool plan(scan *s) {
    const h5q_array *widest = s->arrays[0];
    uint64_t element_bytes = 0, band = 0;
    bool wide = false, is_weighed = false;
    for (size_t i = 0; i < s->array_count; i++) {
        uint64_t elements = h5q_band_elements(s->arrays[i], s->selection);
        if (elements > band) widest = s->arrays[i];
        band = h5q_max(band, elements);
        element_bytes += s->arrays[i]->type->size;
        wide |= s->arrays[i]->storage.layout == H5Q_VIRTUAL;
        is_weighed |= s->arrays[i]->type->indirect;
    }
    uint64_t budget = h5q_divide_up(widest->space->options->memory, h5q_max(element_bytes, 1));
    uint64_t slab = h5q_min(h5q_min(SLAB_ELEMENTS, h5q_divide_up(SLAB_BYTES, h5q_max(element_bytes, 1))),
                            h5q_divide_up(budget, 2 * (uint64_t)s->threads));
    wide |= band > slab * BANDS_AS_SLABS || band > h5q_max(slab, budget / 2 / s->threads);
    uint64_t most =
        wide ? h5q_divide_up((uint64_t)WINDOW_BYTES * h5q_divide_up(s->threads, 2), h5q_max(element_bytes, 1))
        : is_weighed ? slab * SLABS_WEIGHED * s->threads
                     : slab;
    wide |= is_weighed;
    h5q_plan_partition(widest, s->selection, h5q_min(h5q_max(most, band), budget), &s->cuts);

    uint64_t row = s->selection->rank ? s->selection->tracks[s->selection->rank - 1].length : 1;
    s->slab_elements = row && row <= slab ? slab - slab % row : slab;
    s->threads_per_window = wide ? s->threads : 1;
    s->window_count = wide ? 1 : (unsigned)h5q_min(2 * (uint64_t)s->threads, s->cuts.count);
    return wide;
}

static bool allocate_window(scan *s, window *w, h5q_error *err) {
    lane *lanes = h5q_arena_alloc(&s->arena, s->array_count * sizeof *lanes, err);
    h5q_scratch *scratch =
        h5q_arena_array(&s->arena, s->array_count * s->threads_per_window, sizeof *scratch, err);
    if (!lanes || !scratch) return false;
    for (size_t i = 0; i < s->array_count; i++) {
        h5q_init_sink(&lanes[i].sink, s->arrays[i]->type, s->consumer->lose);
        lanes[i].values = (h5q_buffer){0};
        lanes[i].scratch = scratch + i * s->threads_per_window;
    }
    w->lanes = lanes;
    return true;
}

static bool allocate(scan *s, unsigned slots, h5q_error *err) {
    s->windows = h5q_arena_array(&s->arena, s->window_count, sizeof *s->windows, err);
    s->views = h5q_arena_array(&s->arena, slots, sizeof *s->views, err);
    for (unsigned i = 0; i < slots && h5q_ok(err); i++) {
        s->views[i].values = h5q_arena_array(&s->arena, s->array_count, sizeof(void *), err);
        s->views[i].lost = h5q_arena_array(&s->arena, s->array_count, sizeof(void *), err);
    }
    for (unsigned i = 0; i < s->window_count && h5q_ok(err); i++) allocate_window(s, &s->windows[i], err);
    return h5q_ok(err);
}

/* Also passes on the failure of any lane. */
static void release(scan *s, h5q_error *err) {
    for (window *w = s->windows; w && w < s->windows + s->window_count && w->lanes; w++) {
        for (lane *l = w->lanes; l < w->lanes + s->array_count; l++) {
            if (h5q_ok(err) && !h5q_ok(&l->sink.failure)) *err = l->sink.failure;
            h5q_free_sink(&l->sink);
            h5q_buffer_free(&l->values);
            h5q_free_scratch(l->scratch, s->threads_per_window);
        }
    }
    h5q_vector_free(&s->ends);
    h5q_arena_free(&s->arena);
}

static bool stream(const h5q_array *const *arrays, size_t count, const h5q_checked_selection *selection,
                   const h5q_consumer *consumer, h5q_error *err) {
    scan s = {.arrays = arrays,
              .array_count = count,
              .selection = selection,
              .consumer = consumer,
              .threads = arrays[0]->space->options->threads,
              .arena = {.budget = UINT64_MAX}};
    bool wide = plan(&s);
    bool completed =
        allocate(&s, wide ? 2 * s.threads : s.window_count, err) &&
        (wide ? scan_wide_windows(&s)
              : h5q_run_ordered(s.threads, s.cuts.count, read_and_process, report_and_finish, &s));
    completed = release_held_loss(&s) && completed;
    release(&s, err);
    return completed;
}

/* An attribute or a compact dataset is in memory already. */
static bool is_one_slab(const h5q_array *array, const h5q_checked_selection *selection) {
    uint64_t count = selection->elements;
    return array->storage.layout == H5Q_COMPACT && count == array->shape.elements && count <= SLAB_ELEMENTS &&
           h5q_count_within(array->type, array->layout.compact, count, SLAB_WEIGHT) == count;
}

static bool hand_over(const h5q_array *array, const h5q_consumer *consumer) {
    const void *values = array->layout.compact;
    const uint8_t *lost = NULL;
    h5q_slab slab = {.count = array->shape.elements, .values = &values, .lost = &lost};
    return (!consumer->process || consumer->process(consumer->context, &slab)) &&
           (!consumer->finish || consumer->finish(consumer->context, &slab));
}

bool h5q_scan_arrays(const h5q_array *const *arrays, size_t count, const h5q_checked_selection *selection,
                     const h5q_consumer *consumer, h5q_error *err) {
    if (selection->elements == 0) return true;
    for (size_t i = 0; i < count; i++)
        if (!h5q_check_readable(arrays[i], err)) return false;
    bool in_memory = count == 1 && is_one_slab(arrays[0], selection);
    return (in_memory ? hand_over(arrays[0], consumer) : stream(arrays, count, selection, consumer, err)) ||
           h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}
