/* Reading an arranged array: a box of any selection becomes a block, whose coordinates rise. */
#include "core/read/derived.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void h5q_aim_block(h5q_block *block, const h5q_axis *axes, unsigned rank) {
    block->rank = rank;
    block->origin = 0;
    block->count = 1;
    for (unsigned d = rank; d--; block->count *= block->ranges[d].count) {
        int64_t step = (int64_t)block->count;
        block->ranges[d] = axes[d].range;
        block->lists[d] = NULL;
        block->steps[d] = axes[d].reversed ? -step : step;
        if (axes[d].reversed) block->origin += (int64_t)(axes[d].range.count - 1) * step;
    }
}

uint64_t h5q_block_places_below(const h5q_block *block, unsigned dimension, uint64_t coordinate) {
    const h5q_range *range = &block->ranges[dimension];
    const uint64_t *list = block->lists[dimension];
    if (!list && coordinate <= range->start) return 0;
    if (!list) return h5q_min(range->count, h5q_divide_up(coordinate - range->start, range->stride));
    uint64_t low = 0, high = range->count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (list[middle] < coordinate)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- Losses ---- */

bool h5q_flag_block_loss(const h5q_block *block, size_t index, h5q_error *err) {
    h5q_sink *sink = block->sink;
    assert(sink->salvages && index < block->count);
    if (!sink->lost) sink->lost = h5q_alloc_zeroed(sink->elements, 1, err);
    if (sink->lost) sink->lost[block->first + index] = 1;
    return sink->lost != NULL;
}

static uint64_t sink_ordinal(const h5q_block *block, const uint64_t *coordinates) {
    int64_t index = block->origin;
    for (unsigned d = 0; d < block->rank; d++)
        index += (int64_t)h5q_block_places_below(block, d, coordinates[d]) * block->steps[d];
    return block->first + (uint64_t)index;
}

bool h5q_add_block_loss(const h5q_block *block, const h5q_loss *loss, h5q_error *err) {
    uint64_t a = sink_ordinal(block, loss->first), b = sink_ordinal(block, loss->last);
    h5q_lost_range range = {h5q_min(a, b), h5q_max(a, b), loss->count, loss->cause};
    return h5q_add_loss(&block->sink->losses, &range, err);
}

/* ---- From a box to a block ---- */

static bool fill_block(const h5q_array *array, h5q_block *block, h5q_sink *sink, uint64_t first,
                       h5q_error *err) {
    block->sink = sink;
    block->first = first;
    block->values = sink->data + first * array->type->size;
    return array->derivation->arrange(array->derivation->context, block, err);
}

static int by_value(const void *a, const void *b) {
    return h5q_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The coordinates of a box along one dimension. */
typedef struct {
    const uint64_t *given;  /* in the selection's order; NULL if they are a range */
    const uint64_t *rising; /* the same without repeats, and the same array if they rise already */
} coordinate_list;

static bool describe_dimension(const h5q_checked_selection *selection, const h5q_box *box, unsigned d,
                               h5q_arena *arena, h5q_axis *axis, coordinate_list *list, h5q_error *err) {
    const h5q_selected_dim *dim = &selection->dims[d];
    uint64_t length = box->length[d];
    uint64_t first = dim->is_reversed ? selection->shape[d] - box->first[d] - length : box->first[d];
    bool is_dense = h5q_dim_is_dense(&dim->hyperslab);
    *list = (coordinate_list){0};
    if (!dim->list && (is_dense || dim->hyperslab.block == 1)) {
        uint64_t start = h5q_coordinate_at(&dim->hyperslab, first);
        *axis = (h5q_axis){.range = {start, is_dense ? 1 : dim->hyperslab.stride, length, 1},
                           .reversed = dim->is_reversed};
        return true;
    }

    uint64_t *given = h5q_arena_array(arena, 2 * length, sizeof *given, err);
    if (!given) return false;
    bool rises = true;
    for (uint64_t i = 0; i < length; i++) {
        uint64_t position = dim->is_reversed ? first + length - 1 - i : first + i;
        given[i] = dim->list ? dim->list[position] : h5q_coordinate_at(&dim->hyperslab, position);
        rises &= i == 0 || given[i] > given[i - 1];
    }
    uint64_t *rising = given, count = length;
    if (!rises) {
        rising = memcpy(given + length, given, length * sizeof *given);
        qsort(rising, length, sizeof *rising, by_value);
        count = 1;
        for (uint64_t i = 1; i < length; i++)
            if (rising[i] != rising[count - 1]) rising[count++] = rising[i];
    }
    *list = (coordinate_list){given, rising};
    *axis = (h5q_axis){.range = {rising[0], 1, count, 1}};
    return true;
}

static const h5q_error *cause_of_loss(const h5q_losses *losses, uint64_t ordinal) {
    size_t i = 0;
    while (i + 1 < losses->count &&
           (ordinal < h5q_loss_at(losses, i)->first || ordinal > h5q_loss_at(losses, i)->last))
        i++;
    return &h5q_loss_at(losses, i)->cause;
}

/* Copy the elements of a filled block to the sink, in the order and with the repeats of the box. */
static bool reorder(const h5q_block *block, const coordinate_list *lists, const h5q_box *box, h5q_sink *sink,
                    uint64_t to, h5q_arena *arena, h5q_error *err) {
    const uint64_t *offsets[H5Q_MAX_RANK];
    uint64_t stride = 1;
    for (unsigned d = block->rank; d--; stride *= block->ranges[d].count) {
        uint64_t *own = h5q_arena_array(arena, box->length[d], sizeof *own, err);
        if (!own) return false;
        for (uint64_t i = 0; i < box->length[d]; i++)
            own[i] = stride * (lists[d].given ? h5q_block_places_below(block, d, lists[d].given[i]) : i);
        offsets[d] = own;
    }
    size_t size = sink->type->size;
    uint64_t position[H5Q_MAX_RANK] = {0};
    do {
        uint64_t from = 0;
        for (unsigned d = 0; d < block->rank; d++) from += offsets[d][position[d]];
        memcpy(sink->data + to * size, block->values + from * size, size);
        bool is_lost = block->sink->lost && block->sink->lost[from];
        if (is_lost && !h5q_mark_lost(sink, to, 1, cause_of_loss(&block->sink->losses, from))) return false;
        to++;
    } while (h5q_next_position(position, box->length, block->rank));
    return true;
}

static bool arrange_by_axes(const h5q_request *request, const h5q_checked_selection *selection,
                            const h5q_box *box, uint64_t to, h5q_arena *arena, h5q_error *err) {
    h5q_axis axes[H5Q_MAX_RANK] = {0};
    coordinate_list lists[H5Q_MAX_RANK];
    for (unsigned d = 0; d < selection->rank; d++)
        if (!describe_dimension(selection, box, d, arena, &axes[d], &lists[d], err)) return false;
    h5q_block block;
    h5q_aim_block(&block, axes, selection->rank);
    bool is_in_order = true;
    for (unsigned d = 0; d < selection->rank; d++) {
        block.lists[d] = lists[d].rising;
        is_in_order &= lists[d].rising == lists[d].given;
    }
    if (is_in_order) return fill_block(request->array, &block, request->sink, to, err);

    h5q_sink sorted;
    h5q_init_sink(&sorted, request->sink->type, request->sink->salvages);
    h5q_aim_sink(&sorted, h5q_arena_array(arena, block.count, sorted.type->size, err), block.count);
    sorted.interrupt = request->sink->interrupt;
    bool is_done = sorted.data && fill_block(request->array, &block, &sorted, 0, err) &&
                   reorder(&block, lists, box, request->sink, to, arena, err);
    h5q_free_sink(&sorted);
    return is_done;
}

static bool arrange_points(const h5q_request *request, const uint64_t *points, uint64_t count, uint64_t to,
                           h5q_error *err) {
    unsigned rank = request->array->shape.rank;
    for (uint64_t i = 0; i < count; i++, points += rank) {
        h5q_axis axes[H5Q_MAX_RANK];
        for (unsigned d = 0; d < rank; d++) axes[d] = (h5q_axis){.range = {points[d], 1, 1, 1}};
        h5q_block block;
        h5q_aim_block(&block, axes, rank);
        if (!fill_block(request->array, &block, request->sink, to + i, err)) return false;
    }
    return true;
}

bool h5q_arrange_box(const h5q_request *request, const h5q_checked_selection *selection, const h5q_box *box,
                     uint64_t to) {
    assert(!request->conversion);
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_error err;
    h5q_clear(&err);
    const uint64_t *points = selection->points;
    bool is_done = points ? arrange_points(request, points + box->ordinal * selection->array_rank,
                                           box->elements, to, &err)
                          : arrange_by_axes(request, selection, box, to, &arena, &err);
    h5q_arena_free(&arena);
    return is_done || h5q_fail_sink(request->sink, &err);
}
