/* Two ways lead from a file to the slabs of a view. Where its elements lie as the stored ones do, the library
 * scans those, and each slab is decoded on its way to the consumer. Otherwise the selection is cut into
 * blocks, each of which is arranged in memory and then handed over slab by slab. */
#include "toolkit/decode/view_scan.h"

#include "core/base/parallel.h"
#include "core/select/selection.h"
#include "toolkit/decode/convention.h"
#include "toolkit/decode/sparse.h"

#include <stdlib.h>
#include <string.h>

/* A view that runs across the stored order costs one pass over the file for each block. */
enum { BLOCK_BYTES = 64 << 20, SLAB_BYTES = 128 << 10, SLAB_ELEMENTS = 16 << 10 };

/* One view's memory in one slot. Each step reads the buffer that the one before it wrote. */
typedef struct {
    h5q_buffer results[2], missing;
} lane;

typedef struct {
    view_slab slab;
    const void **values;
    const uint8_t **lost, **missing;
    lane *lanes;
    h5q_error failure;
} slot;

typedef struct {
    const data_view *const *views;
    size_t count;
    const h5q_axis *axes;
    const h5q_consumer *consumer;
    unsigned rank, threads;
    uint64_t dims[H5Q_MAX_RANK], elements; /* of the selection */
    slot *slots;
    h5q_arena arena;

    /* The views' stored arrays, and after them the masks of those that have one. */
    const h5q_object **arrays;
    size_t array_count;
    size_t *mask_of;  /* for each view; 0 if it has none */
    size_t *owner_of; /* for each array */

    /* Of a scan of the stored arrays. */
    bool is_transposed;
    uint64_t strides[H5Q_MAX_RANK]; /* from a place along each stored dimension to the view's ordinal */

    /* Of a scan by blocks. */
    h5q_box box;
    view_block *blocks; /* for each array */
    size_t block_at_hand, slab_elements;
} scan;

/* ---- Decoding a slab ---- */

static bool decode_view(const scan *s, slot *to, size_t index, const h5q_slab *stored) {
    const data_view *view = s->views[index];
    const view_recipe *recipe = view->recipe;
    size_t mask = s->mask_of[index];
    to->values[index] = stored->values[index];
    to->lost[index] = stored->lost[index];
    to->missing[index] = NULL;
    if (!recipe->step_count && !mask) return true;

    lane *l = &to->lanes[index];
    size_t count = stored->count;
    uint8_t *missing = h5q_buffer_reserve(&l->missing, 2 * count, &to->failure);
    if (!missing) return false;
    if (mask)
        memcpy(missing, stored->values[mask], count);
    else
        memset(missing, 0, count);
    if (mask && stored->lost[mask]) {
        uint8_t *either = missing + count;
        for (size_t i = 0; i < count; i++)
            either[i] = stored->lost[mask][i] || (stored->lost[index] && stored->lost[index][i]);
        to->lost[index] = either;
    }
    for (size_t i = 0; to->lost[index] && i < count; i++) missing[i] |= to->lost[index][i];

    for (size_t i = 0; i < recipe->step_count; i++) {
        const view_step *step = &recipe->steps[i];
        void *out = h5q_buffer_reserve(&l->results[i % 2], h5q_mul(count, step->to->size), &to->failure);
        if (!out || !step->run(step, to->values[index], out, missing, count, &to->failure)) {
            if (s->count > 1) h5q_explain(&to->failure, "in %s", view->path);
            return false;
        }
        to->values[index] = out;
    }
    uint8_t any = 0;
    for (size_t i = 0; view->may_be_missing && i < count; i++) any |= missing[i];
    if (any) to->missing[index] = missing;
    return true;
}

static bool process_slab(void *context, const h5q_slab *stored) {
    const scan *s = context;
    slot *to = &s->slots[stored->slot];
    for (size_t i = 0; i < s->count; i++)
        if (!decode_view(s, to, i, stored)) return false;
    to->slab = (view_slab){.slab = *stored,
                           .missing = to->missing,
                           .repeats = stored->is_uniform ? h5q_product(stored->box_dims, s->rank) : 1,
                           .strides = s->strides,
                           .box_rank = stored->box_dims ? s->rank : 0};
    to->slab.slab.values = to->values;
    to->slab.slab.lost = to->lost;
    return !s->consumer->process || s->consumer->process(s->consumer->context, &to->slab.slab);
}

static bool finish_slot(const scan *s, unsigned index) {
    return !s->consumer->finish || s->consumer->finish(s->consumer->context, &s->slots[index].slab.slab);
}

uint64_t view_ordinal(const h5q_slab *slab, size_t index) {
    const view_slab *own = as_view_slab(slab);
    if (own->ordinals) return own->ordinals[index];
    if (!own->box_rank) return slab->first + index;
    uint64_t place[H5Q_MAX_RANK], ordinal = 0;
    h5q_coordinates_in(slab->box_dims, own->box_rank, index, place);
    for (unsigned d = 0; d < own->box_rank; d++) ordinal += (slab->box_start[d] + place[d]) * own->strides[d];
    return ordinal;
}

size_t view_run(const h5q_slab *slab, size_t index, uint64_t *stride) {
    const view_slab *own = as_view_slab(slab);
    *stride = 1;
    if (own->ordinals) return 1;
    unsigned d = own->box_rank;
    while (d && slab->box_dims[d - 1] == 1) d--;
    if (!d) return slab->count - index;
    *stride = own->strides[d - 1];
    return h5q_min(slab->box_dims[d - 1] - index % slab->box_dims[d - 1], slab->count - index);
}

/* ---- Scanning the stored arrays ---- */

static bool finish_stored_slab(void *context, const h5q_slab *stored) {
    return finish_slot(context, stored->slot);
}

static bool lose_stored(void *context, const h5q_loss *stored) {
    const scan *s = context;
    h5q_loss loss = *stored;
    loss.array = s->owner_of[stored->array];
    for (unsigned d = 0; s->is_transposed && d < s->rank; d++) {
        loss.first[d] = stored->first[s->rank - 1 - d];
        loss.last[d] = stored->last[s->rank - 1 - d];
    }
    return s->consumer->lose(s->consumer->context, &loss);
}

static unsigned stored_axis(const scan *s, unsigned dimension) {
    return s->is_transposed ? s->rank - 1 - dimension : dimension;
}

static void set_strides(scan *s) {
    uint64_t stride = 1;
    for (unsigned d = s->rank; d--; stride *= s->dims[d]) s->strides[stored_axis(s, d)] = stride;
}

/* `counts` are those of the selected coordinates to scan along each dimension, from the first. */
static bool scan_stored(scan *s, const uint64_t *counts, h5q_error *err) {
    h5q_axis axes[H5Q_MAX_RANK];
    for (unsigned d = 0; d < s->rank; d++) {
        axes[stored_axis(s, d)] = s->axes[d];
        axes[stored_axis(s, d)].range.count = counts[d];
    }
    set_strides(s);
    h5q_selection selection = {.size = sizeof selection, .axes = s->rank ? axes : NULL};
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = s,
                             .process = process_slab,
                             .finish = finish_stored_slab,
                             .lose = s->consumer->lose ? lose_stored : NULL,
                             .any_order = s->consumer->any_order};
    return h5q_scan_selection(s->arrays, s->array_count, &selection, &consumer, err) == H5Q_OK;
}

/* ---- Scanning a padded variable in any order ---- */

static bool is_only_padded(const scan *s) {
    const view_recipe *recipe = s->views[0]->recipe;
    bool is_plain = recipe->padding && recipe->text_axis == NO_AXIS;
    for (unsigned d = 0; d < s->rank; d++) is_plain &= !s->axes[d].reversed;
    return is_plain;
}

/* The stored part is scanned as it lies. What is beyond it along each dimension is one uniform box, so
 * padding takes no time, however much there is. */
static bool scan_padded(scan *s, h5q_error *err) {
    const view_recipe *recipe = s->views[0]->recipe;
    const uint64_t *extent = h5q_describe(recipe->stored)->shape->dims;
    uint64_t inside[H5Q_MAX_RANK] = {0}, start[H5Q_MAX_RANK] = {0}, dims[H5Q_MAX_RANK] = {0};
    for (unsigned d = 0; d < s->rank; d++) {
        const h5q_range *range = &s->axes[d].range;
        uint64_t stored =
            range->start < extent[d] ? h5q_divide_up(extent[d] - range->start, range->stride) : 0;
        inside[d] = h5q_min(range->count, stored);
        dims[d] = s->dims[d];
    }
    set_strides(s);
    if (h5q_product(inside, s->rank) && !scan_stored(s, inside, err)) return false;
    const uint8_t *lost = NULL;
    h5q_slab padding = {.count = 1,
                        .values = &recipe->padding,
                        .lost = &lost,
                        .box_start = start,
                        .box_dims = dims,
                        .is_uniform = true};
    for (unsigned d = 0; d < s->rank; d++) {
        start[d] = inside[d];
        dims[d] = s->dims[d] - inside[d];
        if (h5q_product(dims, s->rank) && !(process_slab(s, &padding) && finish_slot(s, 0)))
            return h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
        start[d] = 0;
        dims[d] = inside[d];
    }
    return true;
}

/* ---- Scanning by blocks ---- */

static size_t element_size(const scan *s, size_t array) {
    return array < s->count ? s->views[array]->recipe->arranged_type->size : 1;
}

static bool lose_in_block(void *context, const h5q_loss *arranged) {
    const scan *s = context;
    h5q_loss loss = *arranged;
    loss.array = s->owner_of[s->block_at_hand];
    return s->consumer->lose(s->consumer->context, &loss);
}

static void aim_at_only_element(view_block *block, unsigned rank) {
    block->count = 1;
    for (unsigned d = 0; d < rank; d++) block->ranges[d] = (h5q_range){0, 1, 1, 1};
}

static bool fill_block(const scan *s, size_t array, h5q_error *err) {
    view_block *block = &s->blocks[array];
    const data_view *view = s->views[s->owner_of[array]];
    if (view->shape.elements == 1)
        aim_at_only_element(block, view->shape.rank);
    else
        aim_block(block, s->axes, s->rank, s->box.first, s->box.length);
    memset(block->lost, 0, block->count);
    if (array < s->count && view->recipe->arrange) return view->recipe->arrange(view, block, err);
    if (!view->shape.rank)
        return h5q_read(s->arrays[array], NULL, H5Q_RAW, block->values, element_size(s, array), err) ==
               H5Q_OK;
    view_recipe as_stored = {.text_axis = NO_AXIS};
    data_view plain = {.recipe = &as_stored};
    take_values_from(&plain, s->arrays[array]);
    return rearrange(&plain, block, err);
}

static bool process_block_slab(void *context, uint64_t task, unsigned slot_index) {
    const scan *s = context;
    const slot *to = &s->slots[slot_index];
    size_t offset = task * s->slab_elements;
    size_t count = h5q_min(s->slab_elements, s->box.elements - offset);
    /* The slot's lists have room for the arranged arrays after the decoded ones. */
    const void **values = to->values + s->count;
    const uint8_t **lost = to->lost + s->count;
    for (size_t i = 0; i < s->array_count; i++) {
        const view_block *block = &s->blocks[i];
        values[i] = block->values + offset * element_size(s, i);
        lost[i] = memchr(block->lost + offset, 1, count) ? block->lost + offset : NULL;
    }
    h5q_slab slab = {
        .first = s->box.ordinal + offset, .count = count, .values = values, .lost = lost, .slot = slot_index};
    return process_slab(context, &slab);
}

static bool finish_block_slab(void *context, uint64_t task, unsigned slot_index) {
    (void)task;
    return finish_slot(context, slot_index);
}

static bool scan_blocks(scan *s, h5q_error *err) {
    uint64_t bytes = 0; /* for one element of each array, with its flag */
    for (size_t i = 0; i < s->array_count; i++) bytes += element_size(s, i) + 1;
    bytes = h5q_max(bytes, 1);
    uint64_t most = h5q_min(h5q_max(BLOCK_BYTES / bytes, 1), s->elements);
    s->slab_elements = h5q_min(h5q_max(SLAB_BYTES / bytes, 1), SLAB_ELEMENTS);
    s->blocks = h5q_arena_array(&s->arena, s->array_count, sizeof *s->blocks, err);
    for (size_t i = 0; s->blocks && i < s->array_count; i++)
        s->blocks[i] = (view_block){.values = h5q_arena_alloc(&s->arena, most * element_size(s, i), err),
                                    .lost = h5q_arena_alloc(&s->arena, most, err),
                                    .lose = s->consumer->lose ? lose_in_block : NULL,
                                    .context = s};
    if (!s->blocks || !h5q_ok(err)) return false;

    for (uint64_t ordinal = 0; ordinal < s->elements; ordinal += s->box.elements) {
        h5q_box_at(s->dims, s->rank, ordinal, most, &s->box);
        for (s->block_at_hand = 0; s->block_at_hand < s->array_count; s->block_at_hand++)
            if (!fill_block(s, s->block_at_hand, err)) return false;
        uint64_t slabs = h5q_divide_up(s->box.elements, s->slab_elements);
        if (!h5q_run_ordered(s->threads, slabs, process_block_slab, finish_block_slab, s))
            return h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
    }
    return true;
}

/* ---- Scanning the entries of a sparse matrix ---- */

static bool hand_over_entries(void *context, const sparse_entries *entries) {
    scan *s = context;
    const uint8_t *lost = NULL;
    h5q_slab stored = {.count = entries->count, .values = &entries->values, .lost = &lost};
    slot *to = &s->slots[0];
    if (!decode_view(s, to, 0, &stored)) return false;
    to->slab = (view_slab){.slab = {.count = entries->count, .values = to->values, .lost = to->lost},
                           .missing = to->missing,
                           .repeats = entries->repeats,
                           .ordinals = entries->ordinals};
    return (!s->consumer->process || s->consumer->process(s->consumer->context, &to->slab.slab)) &&
           finish_slot(s, 0);
}

/* ---- Starting and ending ---- */

static bool start_scan(scan *s, h5q_error *err) {
    s->arena.budget = UINT64_MAX;
    s->rank = s->views[0]->shape.rank;
    for (unsigned d = 0; d < s->rank; d++) s->dims[d] = s->axes[d].range.count;
    s->elements = s->views[0]->shape.is_null ? 0 : h5q_product(s->dims, s->rank);
    s->threads = h5q_describe_file(h5q_describe(s->views[0]->object)->file)->threads;

    size_t most_arrays = 2 * s->count;
    s->arrays = h5q_arena_array(&s->arena, most_arrays, sizeof(void *), err);
    s->owner_of = h5q_arena_array(&s->arena, most_arrays, sizeof(size_t), err);
    s->mask_of = h5q_arena_array(&s->arena, s->count, sizeof(size_t), err);
    s->slots = h5q_arena_array(&s->arena, 2 * (size_t)s->threads, sizeof *s->slots, err);
    if (!h5q_ok(err)) return false;
    s->array_count = s->count;
    for (size_t i = 0; i < s->count; i++) {
        const view_recipe *recipe = s->views[i]->recipe;
        s->arrays[i] = recipe->stored;
        s->owner_of[i] = i;
        if (!recipe->mask) continue;
        s->mask_of[i] = s->array_count++;
        s->arrays[s->mask_of[i]] = recipe->mask;
        s->owner_of[s->mask_of[i]] = i;
    }
    for (slot *each = s->slots; each < s->slots + 2 * (size_t)s->threads; each++) {
        each->values = h5q_arena_array(&s->arena, s->count + s->array_count, sizeof(void *), err);
        each->lost = h5q_arena_array(&s->arena, s->count + s->array_count, sizeof(void *), err);
        each->missing = h5q_arena_array(&s->arena, s->count, sizeof(void *), err);
        each->lanes = h5q_arena_array(&s->arena, s->count, sizeof(lane), err);
    }
    return h5q_ok(err);
}

/* A step that fails stops the scan, so its cause takes the place of H5Q_STOPPED. */
static bool end_scan(scan *s, h5q_error *err) {
    for (size_t n = 0; s->slots && n < 2 * (size_t)s->threads; n++) {
        slot *each = &s->slots[n];
        if (!h5q_ok(&each->failure) && err->code == H5Q_STOPPED) *err = each->failure;
        for (size_t i = 0; each->lanes && i < s->count; i++) {
            h5q_buffer_free(&each->lanes[i].results[0]);
            h5q_buffer_free(&each->lanes[i].results[1]);
            h5q_buffer_free(&each->lanes[i].missing);
        }
    }
    h5q_arena_free(&s->arena);
    return h5q_ok(err);
}

bool scan_views(const data_view *const *views, size_t count, const h5q_axis *axes,
                const h5q_consumer *consumer, h5q_error *err) {
    scan s = {.views = views, .count = count, .axes = axes, .consumer = consumer};
    if (!start_scan(&s, h5q_clear(err)) || !s.elements) return end_scan(&s, err);
    bool is_free_to_order = consumer->any_order && count == 1;
    bool needs_arranging = false;
    for (size_t i = 0; i < count; i++)
        needs_arranging |= views[i]->recipe->arrange || views[i]->shape.rank != s.rank;
    s.is_transposed = is_free_to_order && views[0]->is_transposed;

    if (is_free_to_order && views[0]->recipe->sparse)
        each_sparse_entry(views[0], axes, hand_over_entries, &s, err);
    else if (is_free_to_order && is_only_padded(&s))
        scan_padded(&s, err);
    else if (needs_arranging && !s.is_transposed)
        scan_blocks(&s, err);
    else
        scan_stored(&s, s.dims, err);
    return end_scan(&s, err);
}

bool scan_view_by_columns(const data_view *view, const h5q_axis *axes, const h5q_consumer *consumer,
                          h5q_error *err) {
    scan s = {.views = &view, .count = 1, .axes = axes, .consumer = consumer, .is_transposed = true};
    if (start_scan(&s, h5q_clear(err)) && s.elements) scan_stored(&s, s.dims, err);
    return end_scan(&s, err);
}
