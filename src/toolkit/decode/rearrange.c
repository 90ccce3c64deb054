/* Reading a box of a view whose elements lie otherwise than the stored ones: transposed, turned, padded past
 * the stored extent, or with a dimension of characters joined into strings. */
#include "toolkit/decode/convention.h"

#include "core/base/checked.h"
#include "core/select/ordinal.h"
#include "core/type/number.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The stored box, with the block's steps counted in stored elements. */
typedef struct {
    const data_view *view;
    const h5q_block *block;
    unsigned rank;
    h5q_axis axes[H5Q_MAX_RANK];
    uint64_t counts[H5Q_MAX_RANK];
    int64_t steps[H5Q_MAX_RANK];
    size_t size;  /* of a stored element */
    size_t width; /* stored elements in one of the view's */
    bool is_clipped;
    h5q_error failure; /* of noting a loss */
} placement;

static void plan_placement(placement *p) {
    const view_recipe *recipe = p->view->recipe;
    const h5q_info *stored = h5q_describe(recipe->stored);
    p->rank = stored->shape->rank;
    p->size = stored->type->size;
    p->width = recipe->arranged_type->size / p->size;
    /* The view may lack a stored dimension: MATLAB's one string is a scalar, and a table's column a list. */
    for (unsigned s = 0; s < p->rank; s++) {
        p->axes[s] = (h5q_axis){.range = {recipe->picked[s], 1, 1, 1}};
        p->counts[s] = 1;
        p->steps[s] = 1;
    }
    if (recipe->text_axis != NO_AXIS) {
        unsigned s = (unsigned)recipe->text_axis;
        p->counts[s] = h5q_min(p->width, stored->shape->dims[s]);
        p->is_clipped = p->counts[s] < p->width;
        p->axes[s] = (h5q_axis){.range = {0, 1, p->counts[s], 1}};
    }
    for (unsigned d = 0; d < p->block->rank; d++) {
        unsigned s = recipe->stored_axes[d];
        h5q_range range = p->block->ranges[d];
        p->counts[s] = h5q_block_places_below(p->block, d, stored->shape->dims[s]);
        p->is_clipped |= p->counts[s] < range.count;
        range.count = p->counts[s];
        p->axes[s] = (h5q_axis){.range = range, .indices = p->block->lists[d], .index_count = range.count};
        p->steps[s] = p->block->steps[d] * (int64_t)p->width;
    }
}

static inline void copy_each(uint8_t *out, int64_t step, const uint8_t *in, size_t size, size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(out + (int64_t)i * step * (int64_t)size, in + i * size, size);
}

/* A constant size lets the compiler turn each copy into one move. */
static void copy_run(uint8_t *out, int64_t step, const uint8_t *in, size_t size, size_t count) {
    if (step == 1)
        memcpy(out, in, count * size);
    else if (size == sizeof(uint64_t))
        copy_each(out, step, in, sizeof(uint64_t), count);
    else if (size == sizeof(uint32_t))
        copy_each(out, step, in, sizeof(uint32_t), count);
    else
        copy_each(out, step, in, size, count);
}

/* Where the slab's index-th element goes, and how many from there on lie along the last dimension. */
static int64_t locate_run(const placement *p, const h5q_slab *slab, size_t index, size_t *length) {
    assert(p->rank);
    uint64_t place[H5Q_MAX_RANK];
    h5q_coordinates_in(slab->box_dims, p->rank, index, place);
    int64_t target = p->block->origin * (int64_t)p->width;
    for (unsigned s = 0; s < p->rank; s++) target += (int64_t)(slab->box_start[s] + place[s]) * p->steps[s];
    *length = slab->box_dims[p->rank - 1] - place[p->rank - 1];
    return target;
}

static bool place_slab(void *context, const h5q_slab *slab) {
    const placement *p = context;
    const uint8_t *values = slab->values[0];
    int64_t step = p->steps[p->rank - 1];
    uint64_t elements = h5q_product(slab->box_dims, p->rank);
    for (size_t i = 0, length; i < elements; i += length) {
        int64_t target = locate_run(p, slab, i, &length);
        uint8_t *out = p->block->values + (size_t)target * p->size;
        if (!slab->is_uniform) copy_run(out, step, values + i * p->size, p->size, length);
        for (size_t k = 0; slab->is_uniform && k < length; k++)
            memcpy(out + (int64_t)k * step * (int64_t)p->size, values, p->size);
    }
    return true;
}

/* This is a scan's `finish`, as two slabs may hold parts of one string and so share its flag. */
static bool flag_losses(void *context, const h5q_slab *slab) {
    placement *p = context;
    for (size_t i = 0, length; slab->lost[0] && i < slab->count; i++) {
        if (!slab->lost[0][i]) continue;
        size_t index = (size_t)locate_run(p, slab, i, &length) / p->width;
        if (!h5q_flag_block_loss(p->block, index, &p->failure)) return false;
    }
    return true;
}

static bool pass_loss_on(void *context, const h5q_loss *stored) {
    placement *p = context;
    h5q_loss loss = {.count = h5q_divide_up(stored->count, p->width), .cause = stored->cause};
    for (unsigned d = 0; d < p->view->shape.rank; d++) {
        loss.first[d] = stored->first[p->view->recipe->stored_axes[d]];
        loss.last[d] = stored->last[p->view->recipe->stored_axes[d]];
    }
    return h5q_add_block_loss(p->block, &loss, &p->failure);
}

/* Make the axis of a turned dimension a list of the stored indices, which the caller frees. */
static uint64_t *unturn_axis(placement *p, h5q_error *err) {
    const view_recipe *recipe = p->view->recipe;
    h5q_axis *axis = &p->axes[recipe->stored_axes[recipe->turn.dimension]];
    uint64_t *indices = h5q_alloc_zeroed(axis->index_count, sizeof *indices, err);
    for (size_t i = 0; indices && i < axis->index_count; i++)
        indices[i] = h5q_unturned(&recipe->turn, axis->indices ? axis->indices[i]
                                                               : axis->range.start + i * axis->range.stride);
    axis->indices = indices;
    return indices;
}

bool h5q_rearrange(const void *context, const h5q_block *block, h5q_error *err) {
    const data_view *view = context;
    placement p = {.view = view, .block = block};
    plan_placement(&p);
    size_t stored_count = block->count * p.width;
    if (p.is_clipped && view->recipe->padding)
        h5q_copy_spaced(view->recipe->padding, 0, block->values, p.size, p.size, stored_count);
    else if (p.is_clipped)
        memset(block->values, 0, stored_count * p.size);
    if (!h5q_product(p.counts, p.rank)) return true;
    uint64_t *unturned = NULL;
    if (view->recipe->turn.period && !(unturned = unturn_axis(&p, err))) return false;
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = &p,
                             .process = place_slab,
                             .finish = flag_losses,
                             .lose = block->sink->salvages ? pass_loss_on : NULL,
                             .any_order = true};
    h5q_selection selection = {.size = sizeof selection, .axes = p.axes};
    h5q_scan_selection(&view->recipe->stored, 1, &selection, &consumer, err);
    free(unturned);
    if (!h5q_ok(&p.failure)) *err = p.failure;
    return h5q_ok(err);
}
