/* The result is cut into tiles that follow each other in row-major order. Each is read forwards, turned round
 * in memory and then handed out as slabs. */
#include "cli/export/reversed.h"

#include "base/checked.h"
#include "base/parallel.h"
#include "text/text.h"

#include <stdlib.h>

enum { TILE_BYTES = 32 << 20, SLAB_ELEMENTS = 16 << 10 };

typedef struct {
    size_t size; /* of an element */
    uint8_t *values, *lost;
} lane;

typedef struct {
    const h5q_consumer *consumer;
    size_t array_count;
    unsigned rank, threads;
    lane *lanes;
    slice tile;
    uint64_t first; /* the tile's, in the result */
    /* For each slot, and in the last two also for each array. */
    h5q_slab *slabs;
    const void **values;
    const uint8_t **lost;
} reversal;

/* The largest tile of up to `most` elements that starts at this place in the result. */
static slice tile_at(const slice *part, unsigned rank, uint64_t first, uint64_t most) {
    slice tile = *part;
    tile.elements = 1;
    bool is_whole = true; /* in the dimensions after this one */
    for (unsigned d = rank; d--; first /= part->ranges[d].count) {
        h5q_range *range = &tile.ranges[d];
        uint64_t place = first % range->count;
        uint64_t count = is_whole ? h5q_min(range->count - place, most / h5q_max(tile.elements, 1)) : 1;
        is_whole &= count == range->count;
        range->start += range->stride * (is_reversed(part, d) ? range->count - place - count : place);
        range->count = count;
        tile.elements *= count;
    }
    return tile;
}

static uint64_t turned(const reversal *r, uint64_t ordinal) {
    uint64_t result = 0, scale = 1;
    for (unsigned d = r->rank; d--;) {
        uint64_t count = r->tile.ranges[d].count, place = ordinal % count;
        result += scale * (is_reversed(&r->tile, d) ? count - 1 - place : place);
        ordinal /= count;
        scale *= count;
    }
    return result;
}

static bool place_slab(void *context, const h5q_slab *slab) {
    const reversal *r = context;
    for (size_t i = 0; i < slab->count; i++) {
        uint64_t place = turned(r, slab->first + i);
        for (size_t a = 0; a < r->array_count; a++) {
            const lane *l = &r->lanes[a];
            memcpy(l->values + place * l->size, (const uint8_t *)slab->values[a] + i * l->size, l->size);
            l->lost[place] = slab->lost[a] && slab->lost[a][i];
        }
    }
    return true;
}

static bool pass_loss(void *context, const h5q_loss *loss) {
    const h5q_consumer *consumer = ((const reversal *)context)->consumer;
    return consumer->lose(consumer->context, loss);
}

static bool process(void *context, uint64_t task, unsigned slot) {
    const reversal *r = context;
    uint64_t offset = task * SLAB_ELEMENTS, count = h5q_min(r->tile.elements - offset, SLAB_ELEMENTS);
    const void **values = r->values + slot * r->array_count;
    const uint8_t **lost = r->lost + slot * r->array_count;
    for (size_t a = 0; a < r->array_count; a++) {
        const lane *l = &r->lanes[a];
        values[a] = l->values + offset * l->size;
        lost[a] = memchr(l->lost + offset, 1, count) ? l->lost + offset : NULL;
    }
    r->slabs[slot] =
        (h5q_slab){.first = r->first + offset, .count = count, .values = values, .lost = lost, .slot = slot};
    return !r->consumer->process || r->consumer->process(r->consumer->context, &r->slabs[slot]);
}

static bool finish(void *context, uint64_t task, unsigned slot) {
    (void)task;
    const reversal *r = context;
    return !r->consumer->finish || r->consumer->finish(r->consumer->context, &r->slabs[slot]);
}

/* Returns how many elements a tile may have. */
static uint64_t allocate(reversal *r, const h5q_object *const *arrays, uint64_t elements) {
    uint64_t element_bytes = 0;
    for (size_t a = 0; a < r->array_count; a++) element_bytes += h5q_describe(arrays[a])->type->size + 1;
    uint64_t most = h5q_min(h5q_divide_up(TILE_BYTES, h5q_max(element_bytes, 1)), elements);
    r->lanes = must_allocate(r->array_count, sizeof *r->lanes);
    for (size_t a = 0; a < r->array_count; a++) {
        size_t size = h5q_describe(arrays[a])->type->size;
        r->lanes[a] = (lane){size, must_allocate(most, size), must_allocate(most, 1)};
    }
    size_t slots = 2 * (size_t)r->threads;
    r->slabs = must_allocate(slots, sizeof *r->slabs);
    r->values = must_allocate(slots * r->array_count, sizeof(void *));
    r->lost = must_allocate(slots * r->array_count, sizeof(void *));
    return most;
}

static void release(reversal *r) {
    for (size_t a = 0; a < r->array_count; a++) {
        free(r->lanes[a].values);
        free(r->lanes[a].lost);
    }
    free(r->lanes);
    free(r->slabs);
    free(r->values);
    free(r->lost);
}

h5q_status scan_reversed(const h5q_object *const *arrays, size_t count, const slice *part,
                         const h5q_consumer *consumer, h5q_error *error) {
    const h5q_info *info = h5q_describe(arrays[0]);
    reversal r = {.consumer = consumer,
                  .array_count = count,
                  .rank = info->shape->rank,
                  .threads = h5q_describe_file(info->file)->threads};
    uint64_t most = allocate(&r, arrays, part->elements);
    h5q_consumer gatherer = {.size = sizeof gatherer,
                             .context = &r,
                             .process = place_slab,
                             .lose = consumer->lose ? pass_loss : NULL};
    h5q_status status = H5Q_OK;
    for (; r.first < part->elements && status == H5Q_OK; r.first += r.tile.elements) {
        r.tile = tile_at(part, r.rank, r.first, most);
        status = h5q_scan(arrays, count, r.tile.ranges, &gatherer, error);
        uint64_t slabs = h5q_divide_up(r.tile.elements, SLAB_ELEMENTS);
        if (status == H5Q_OK && !h5q_run_ordered(r.threads, slabs, process, finish, &r)) status = H5Q_STOPPED;
    }
    release(&r);
    return status;
}
