#include "toolkit/decode/view_scan.h"

#include "toolkit/decode/convention.h"
#include "toolkit/decode/sparse.h"

#include <stdlib.h>
#include <string.h>

uint64_t h5q_view_ordinal(const h5q_slab *slab, size_t index) {
    const view_slab *own = as_view_slab(slab);
    if (own->ordinals) return own->ordinals[index];
    uint64_t place[H5Q_MAX_RANK], ordinal = 0;
    h5q_coordinates_in(slab->box_dims, own->box_rank, index, place);
    for (unsigned d = 0; d < own->box_rank; d++) ordinal += (slab->box_start[d] + place[d]) * own->strides[d];
    return ordinal;
}

size_t h5q_view_run(const h5q_slab *slab, size_t index, uint64_t *stride) {
    const view_slab *own = as_view_slab(slab);
    *stride = 1;
    if (own->ordinals) return 1;
    unsigned d = own->box_rank;
    while (d && slab->box_dims[d - 1] == 1) d--;
    if (!d) return slab->count - index;
    *stride = own->strides[d - 1];
    return h5q_min(slab->box_dims[d - 1] - index % slab->box_dims[d - 1], slab->count - index);
}

static bool process_and_finish(const h5q_consumer *consumer, const h5q_slab *slab) {
    return (!consumer->process || consumer->process(consumer->context, slab)) &&
           (!consumer->finish || consumer->finish(consumer->context, slab));
}

/* ---- Boxes ---- */

/* Stands between a scan and the consumer, and turns the scanned array's places into the view's. */
typedef struct {
    const h5q_consumer *consumer;
    unsigned rank;
    bool is_transposed;
    uint64_t strides[H5Q_MAX_RANK]; /* from a place along each scanned dimension to the view's ordinal */
    /* NULL, or the box of padding that the one scanned element stands for. */
    const uint64_t *padding_start, *padding_dims;
} relay;

static relay new_relay(const data_view *view, const h5q_axis *axes, const h5q_consumer *consumer,
                       bool is_transposed) {
    relay r = {.consumer = consumer, .rank = view->shape.rank, .is_transposed = is_transposed};
    uint64_t stride = 1;
    for (unsigned d = r.rank; d--; stride *= axes[d].range.count)
        r.strides[is_transposed ? r.rank - 1 - d : d] = stride;
    return r;
}

static bool pass_slab(const relay *r, bool (*take)(void *context, const h5q_slab *slab),
                      const h5q_slab *slab) {
    if (!r->consumer->any_order) return take(r->consumer->context, slab);
    view_slab own = {.slab = *slab, .strides = r->strides, .box_rank = r->rank};
    if (r->padding_dims) {
        own.slab.box_start = r->padding_start;
        own.slab.box_dims = r->padding_dims;
        own.slab.is_uniform = true;
    }
    own.repeats = own.slab.is_uniform ? h5q_product(own.slab.box_dims, r->rank) : 1;
    return take(r->consumer->context, &own.slab);
}

static bool relay_process(void *context, const h5q_slab *slab) {
    const relay *r = context;
    return pass_slab(r, r->consumer->process, slab);
}

static bool relay_finish(void *context, const h5q_slab *slab) {
    const relay *r = context;
    return pass_slab(r, r->consumer->finish, slab);
}

static bool relay_loss(void *context, const h5q_loss *scanned) {
    const relay *r = context;
    h5q_loss loss = *scanned;
    for (unsigned d = 0; r->is_transposed && d < r->rank; d++) {
        loss.first[d] = scanned->first[r->rank - 1 - d];
        loss.last[d] = scanned->last[r->rank - 1 - d];
    }
    return r->consumer->lose(r->consumer->context, &loss);
}

/* The axes are in the view's order. */
static bool scan_through(relay *r, const h5q_object *const *arrays, size_t count, const h5q_axis *axes,
                         h5q_error *err) {
    h5q_axis scanned[H5Q_MAX_RANK];
    for (unsigned d = 0; d < r->rank; d++) scanned[r->is_transposed ? r->rank - 1 - d : d] = axes[d];
    h5q_selection selection = {.size = sizeof selection, .axes = r->rank ? scanned : NULL};
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = r,
                             .process = r->consumer->process ? relay_process : NULL,
                             .finish = r->consumer->finish ? relay_finish : NULL,
                             .lose = r->consumer->lose ? relay_loss : NULL,
                             .any_order = r->consumer->any_order};
    return h5q_scan_selection(arrays, count, &selection, &consumer, err) == H5Q_OK;
}

bool h5q_scan_view_by_columns(const data_view *view, const h5q_axis *axes, const h5q_consumer *consumer,
                              h5q_error *err) {
    relay r = new_relay(view, axes, consumer, true);
    return scan_through(&r, &view->in_stored_order, 1, axes, err);
}

/* The stored part is scanned as it lies. What is beyond it along each dimension is one uniform box, so
 * padding takes no time, however much there is. */
static bool scan_padded(const data_view *view, const h5q_axis *axes, const h5q_consumer *consumer,
                        h5q_error *err) {
    relay r = new_relay(view, axes, consumer, false);
    const uint64_t *extent = h5q_describe(view->in_stored_order)->shape->dims;
    h5q_block whole;
    h5q_aim_block(&whole, axes, r.rank);
    h5q_axis inside[H5Q_MAX_RANK] = {0}, last[H5Q_MAX_RANK] = {0};
    uint64_t start[H5Q_MAX_RANK] = {0}, dims[H5Q_MAX_RANK] = {0};
    for (unsigned d = 0; d < r.rank; d++) {
        h5q_range range = axes[d].range;
        dims[d] = range.count;
        last[d] = (h5q_axis){.range = {range.start + (range.count - 1) * range.stride, 1, 1, 1}};
        inside[d] = axes[d];
        inside[d].range.count = h5q_block_places_below(&whole, d, extent[d]);
    }
    if (!scan_through(&r, &view->in_stored_order, 1, inside, err)) return false;

    /* If any selected element is padding, the last one is. */
    r.padding_start = start;
    r.padding_dims = dims;
    for (unsigned d = 0; d < r.rank; d++) {
        start[d] = inside[d].range.count;
        dims[d] -= start[d];
        if (h5q_product(dims, r.rank) && !scan_through(&r, &view->array, 1, last, err)) return false;
        dims[d] = start[d];
        start[d] = 0;
    }
    return true;
}

/* ---- The entries of a sparse matrix ---- */

typedef struct {
    const h5q_consumer *consumer;
    h5q_derivation steps;
    h5q_decoded_slab decoded;
    h5q_error *err;
} entry_relay;

static bool pass_entries(void *context, const sparse_entries *entries) {
    entry_relay *r = context;
    h5q_decoded_slab *decoded = &r->decoded;
    h5q_input_slab input = {.values = entries->values}, no_mask = {0};
    decoded->values = entries->values;
    if (r->steps.decode && !h5q_decode_slab(&r->steps, input, no_mask, entries->count, decoded, r->err))
        return false;
    view_slab own = {.slab = {.count = entries->count,
                              .values = &decoded->values,
                              .lost = &decoded->lost,
                              .missing = &decoded->missing},
                     .repeats = entries->repeats,
                     .ordinals = entries->ordinals};
    return process_and_finish(r->consumer, &own.slab);
}

/* ---- Single elements, which may differ in rank ---- */

typedef struct {
    const h5q_consumer *consumer;
    size_t index, size; /* of the view at hand, and of its element */
    const void **values;
    const uint8_t **lost, **missing;
    void *room;
} only_elements;

static bool keep_element(void *context, const h5q_slab *slab) {
    static const uint8_t flag = 1;
    const only_elements *e = context;
    e->values[e->index] = memcpy(e->room, slab->values[0], e->size);
    e->lost[e->index] = slab->lost[0] ? &flag : NULL;
    e->missing[e->index] = slab->missing[0] ? &flag : NULL;
    return true;
}

static bool lose_element(void *context, const h5q_loss *own) {
    const only_elements *e = context;
    h5q_loss loss = {.array = e->index, .count = 1, .cause = own->cause};
    return e->consumer->lose(e->consumer->context, &loss);
}

static bool scan_only_elements(const data_view *const *views, size_t count, const h5q_consumer *consumer,
                               h5q_arena *arena, h5q_error *err) {
    only_elements e = {.consumer = consumer,
                       .values = h5q_arena_array(arena, count, sizeof(void *), err),
                       .lost = h5q_arena_array(arena, count, sizeof(void *), err),
                       .missing = h5q_arena_array(arena, count, sizeof(void *), err)};
    h5q_consumer keeper = {.size = sizeof keeper,
                           .context = &e,
                           .finish = keep_element,
                           .lose = consumer->lose ? lose_element : NULL};
    for (; h5q_ok(err) && e.index < count; e.index++) {
        e.size = views[e.index]->type->size;
        e.room = h5q_arena_alloc(arena, e.size, err);
        if (e.room) h5q_scan(&views[e.index]->array, 1, NULL, &keeper, err);
    }
    if (!h5q_ok(err)) return false;
    view_slab own = {.slab = {.count = 1, .values = e.values, .lost = e.lost, .missing = e.missing},
                     .repeats = 1};
    return process_and_finish(consumer, &own.slab) ||
           h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

/* ---- The choice ---- */

bool h5q_scan_views(const data_view *const *views, size_t count, const h5q_axis *axes,
                    const h5q_consumer *consumer, h5q_error *err) {
    const data_view *first = views[0];
    bool is_empty = first->shape.is_null, is_reversed = false, has_list = false, lists_rise = true;
    for (unsigned d = 0; d < first->shape.rank; d++) {
        is_empty |= axes[d].range.count == 0;
        is_reversed |= axes[d].reversed;
        has_list |= axes[d].indices != NULL;
        for (size_t i = 1; axes[d].indices && i < axes[d].index_count; i++)
            lists_rise &= axes[d].indices[i] > axes[d].indices[i - 1];
    }
    h5q_clear(err);
    if (is_empty) return true;

    bool is_free_to_order = consumer->any_order && count == 1;
    if (is_free_to_order && first->recipe->sparse && lists_rise) {
        entry_relay r = {.consumer = consumer, .steps = h5q_view_steps(first), .err = err};
        h5q_each_sparse_entry(first, axes, pass_entries, &r, err);
        h5q_free_decoded_slab(&r.decoded);
        return h5q_ok(err);
    }
    if (is_free_to_order && first->is_transposed) return h5q_scan_view_by_columns(first, axes, consumer, err);
    if (is_free_to_order && first->in_stored_order && !is_reversed && !has_list)
        return scan_padded(first, axes, consumer, err);

    h5q_arena arena = {.budget = UINT64_MAX};
    const h5q_object *only,
        **arrays = count == 1 ? &only : h5q_arena_array(&arena, count, sizeof(void *), err);
    bool ranks_differ = false;
    for (size_t i = 0; arrays && i < count; i++) {
        arrays[i] = views[i]->array;
        ranks_differ |= views[i]->shape.rank != first->shape.rank;
    }
    relay r = new_relay(first, axes, consumer, false);
    if (ranks_differ)
        scan_only_elements(views, count, consumer, &arena, err);
    else if (arrays)
        scan_through(&r, arrays, count, axes, err);
    h5q_arena_free(&arena);
    return h5q_ok(err);
}
