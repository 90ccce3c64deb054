#include "toolkit/recover/salvage.h"

#include "core/model/has_attribute.h"
#include "core/model/object.h"
#include "core/type/compiled.h"
#include "core/type/convert.h"
#include "toolkit/recover/elements.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIECE_BYTES = 1 << 20, LARGEST_SUBSTITUTE = 32 << 10 /* it may have to fit in a header message */ };

/* ---- What stands for a lost value ---- */

static bool put_nans(void *context, const h5q_part *leaf, h5q_strided values) {
    const double nan = NAN;
    h5q_error ignored;
    h5q_conversion_plan *plan =
        h5q_plan_conversion(h5q_type_of(H5Q_FLOAT64), leaf->type, h5q_clear(&ignored));
    for (size_t i = 0; plan && i < values.count; i++)
        h5q_run_conversion(plan, (const uint8_t *)&nan, (uint8_t *)values.values + i * values.stride, 1);
    h5q_free_conversion_plan(plan);
    (void)context;
    return true;
}

/* The fill value, with NaN for each float in it. False if that is the fill value still, or on failure. */
static bool make_substitute(salvager *s, const h5q_info *dataset, h5q_error *err) {
    size_t size = dataset->type->size;
    const void *fill = dataset->storage->fill;
    if (size > LARGEST_SUBSTITUTE) return false;
    uint8_t *element = h5q_buffer_reserve(&s->substitute, 2 * size, err);
    h5q_compiled_type *compiled = element ? h5q_compile_type(dataset->type, err) : NULL;
    if (!compiled) return false;
    uint8_t *plain = element + size;
    memset(plain, 0, size);
    if (fill) memcpy(plain, fill, size);
    memcpy(element, plain, size);
    h5q_leaf_visitor visitor = {H5Q_CLASS_BIT(H5Q_FLOAT), put_nans, NULL};
    if (compiled->root->holds & visitor.wanted)
        h5q_walk_leaves(compiled->root, (h5q_strided){element, size, 1}, &visitor);
    free(compiled);
    return memcmp(element, plain, size) != 0;
}

/* ---- Planning ---- */

static bool spend(salvager *s, uint64_t bytes) {
    if (bytes > s->spare_bytes) return false;
    s->spare_bytes -= bytes;
    return true;
}

/* The size of all the chunks that the boxes touch. */
static uint64_t bytes_of_chunks(const h5q_box_list *boxes, const uint64_t *chunk_dims, size_t element_size) {
    uint64_t total = 0;
    for (size_t i = 0; i < h5q_count_boxes(boxes); i++) {
        h5q_box b = h5q_listed_box(boxes, i);
        uint64_t bytes = element_size;
        for (unsigned d = 0; d < b.rank; d++)
            bytes =
                h5q_mul(bytes, h5q_round_up(h5q_add(b.first[d] % chunk_dims[d], b.length[d]), chunk_dims[d]));
        total = h5q_add(total, bytes);
    }
    return total;
}

/* A chunk that is partly lost, or a contiguous dataset, takes all its space however little of it is left. */
static uint64_t bytes_of_partial_chunks(const h5q_object *dataset, const assessment *damage) {
    h5q_box chunk = h5q_chunk_shape_of(dataset);
    uint64_t count = 0, size = h5q_describe(dataset)->type->size;
    for (size_t i = 0; i < damage->chunks.count; i++)
        count += ((const stored_chunk *)damage->chunks.items)[i].state == CHUNK_PARTLY_LOST;
    if (h5q_describe(dataset)->storage->layout != H5Q_CHUNKED)
        return h5q_mul(damage->lost_storage.elements, size);
    return h5q_mul(count, h5q_mul(chunk.elements, size));
}

static void choose_small_chunks(salvager *s, const h5q_object *dataset, assessment *damage,
                                h5q_storage *storage) {
    h5q_box largest = h5q_box_of_chunk(dataset, 0);
    h5q_choose_chunks(&(h5q_shape){.rank = largest.rank, .dims = largest.length},
                      h5q_describe(dataset)->type->size, H5Q_USUAL_CHUNK_BYTES, s->chunk_dims);
    storage->layout = H5Q_CHUNKED;
    storage->allocation = H5Q_ALLOCATE_BY_CHUNK;
    storage->chunk_dims = s->chunk_dims;
    stored_chunk *chunks = damage->chunks.items;
    for (size_t i = 0; i < damage->chunks.count; i++)
        if (chunks[i].state == CHUNK_INTACT)
            chunks[i].state = CHUNK_PARTLY_LOST; /* so it is not carried whole */
}

static bool can_encode(const h5q_storage *storage) {
    for (size_t i = 0; i < storage->filter_count; i++)
        if (h5q_check_encoder(&storage->filters[i], NULL) != H5Q_OK) return false;
    return true;
}

bool h5q_plan_salvage(salvager *s, const h5q_object *dataset, assessment *damage, h5q_storage *storage,
                      h5q_error *err) {
    const h5q_info *info = h5q_describe(dataset);
    storage->fill_defined = true;
    if (storage->fill_time == H5Q_FILL_NEVER) storage->fill_time = H5Q_FILL_IF_SET;
    bool is_affordable = spend(s, bytes_of_partial_chunks(dataset, damage));
    if (!is_affordable && info->shape->rank && !storage->filter_count)
        choose_small_chunks(s, dataset, damage, storage);

    s->writes_substitutes = make_substitute(s, info, err);
    if (!s->writes_substitutes || storage->layout != H5Q_CHUNKED) return h5q_ok(err);
    s->writes_substitutes =
        can_encode(storage) &&
        spend(s, bytes_of_chunks(&damage->lost_storage, storage->chunk_dims, info->type->size));
    if (s->writes_substitutes) return true;

    /* What is left unwritten becomes NaN, and so do the chunks that never were written. */
    storage->fill = s->substitute.data;
    h5q_box_list lost = h5q_join_box_lists(&damage->lost_storage, &damage->unwritten, err);
    h5q_free_box_list(&damage->lost_storage);
    h5q_free_box_list(&damage->unwritten);
    damage->lost_storage = lost;
    return h5q_ok(err);
}

/* ---- Writing ---- */

typedef struct {
    salvager *salvager;
    const h5q_copy_place *place;
    const h5q_info *info;
} salvage;

static bool write_box(const salvage *job, const h5q_box *b, const void *values, h5q_error *err) {
    bool is_scalar = job->info->shape->rank == 0;
    return h5q_write_box(job->salvager->writer, job->place->id, is_scalar ? NULL : b->first,
                         is_scalar ? NULL : b->length, values, err) == H5Q_OK;
}

static bool copy_whole_chunks(const salvage *job, const assessment *damage, h5q_error *err) {
    const h5q_object *dataset = job->place->object;
    const h5q_address_space *space = dataset->array.space;
    h5q_buffer bytes = {0};
    for (size_t i = 0; i < damage->chunks.count && h5q_ok(err); i++) {
        const stored_chunk *stored = (const stored_chunk *)damage->chunks.items + i;
        if (!h5q_is_carried_whole(dataset, stored)) continue;
        h5q_box part = h5q_box_of_chunk(dataset, stored->ordinal);
        h5q_chunk chunk = {part.first, stored->stored.offset, stored->stored.size, stored->skipped};
        if (h5q_advance(job->salvager->assessor->progress, chunk.size, err) &&
            h5q_buffer_reserve(&bytes, chunk.size, err) &&
            h5q_read_at(space, chunk.offset - space->info.user_block, bytes.data, chunk.size, "chunk", err))
            h5q_write_chunk(job->salvager->writer, job->place->id, &chunk, bytes.data, err);
    }
    h5q_buffer_free(&bytes);
    return h5q_ok(err);
}

static bool write_batch(void *context, const element_batch *batch, h5q_error *err) {
    const salvage *job = context;
    size_t count = batch->range.count, size = job->info->type->size;
    if (!h5q_translate_elements(job->salvager->copier, job->place, batch->elements, count, batch->lost, err))
        return false;
    for (size_t start = 0, end; start < count; start = end + 1) {
        for (end = start; end < count && !batch->lost[end];) end++;
        const uint8_t *values = batch->elements + start * size;
        h5q_stretch rest = {batch->range.first + start, end - start};
        for (h5q_box part; h5q_take_box(batch->chunk, &rest, UINT64_MAX, &part);
             values += part.elements * size)
            if (!write_box(job, &part, values, err)) return false;
    }
    return true;
}

static bool write_substitutes(const salvage *job, const h5q_box_list *lost, h5q_error *err) {
    salvager *s = job->salvager;
    size_t size = job->info->type->size, count = h5q_min(PIECE_BYTES / size, lost->elements);
    assert(count && size <= LARGEST_SUBSTITUTE);
    if (!h5q_translate_elements(s->copier, job->place, s->substitute.data, 1, NULL, err)) return false;
    uint8_t *values = h5q_alloc_zeroed(count, size, err);
    if (!values) return false;
    for (size_t i = 0; i < count; i++) memcpy(values + i * size, s->substitute.data, size);
    for (size_t i = 0; i < h5q_count_boxes(lost) && h5q_ok(err); i++) {
        h5q_box whole = h5q_listed_box(lost, i), part;
        h5q_stretch rest = {0, whole.elements};
        while (h5q_take_box(&whole, &rest, count, &part))
            if (!write_box(job, &part, values, err) || !h5q_advance(s->assessor->progress, 0, err)) break;
    }
    free(values);
    return h5q_ok(err);
}

/* The attribute has one dimension, as netCDF allows no more. The list of an earlier recovery keeps its name.
 */
bool h5q_add_lost_attribute(h5q_writer *writer, const h5q_copy_place *dataset, const h5q_box_list *lost,
                            h5q_error *err) {
    char name[sizeof LOST_ATTRIBUTE "_4294967295"] = LOST_ATTRIBUTE;
    for (unsigned number = 2; h5q_has_attribute(dataset->object, name); number++)
        snprintf(name, sizeof name, LOST_ATTRIBUTE "_%u", number);
    uint64_t count = 2 * h5q_count_boxes(lost) * lost->rank;
    h5q_new_attribute attribute = {.size = sizeof attribute,
                                   .name = name,
                                   .type = h5q_type_of(H5Q_UINT64),
                                   .shape = &(h5q_shape){.rank = 1, .dims = &count},
                                   .values = lost->bounds.items};
    return h5q_add_attribute(writer, dataset->id, &attribute, err) == H5Q_OK;
}

bool h5q_salvage_values(salvager *s, const h5q_copy_place *place, assessment *damage, h5q_error *err) {
    salvage job = {s, place, h5q_describe(place->object)};
    if (!copy_whole_chunks(&job, damage, err) ||
        !h5q_visit_elements(s->assessor, place->object, damage, write_batch, &job, err))
        return false;
    h5q_box_list lost = h5q_join_box_lists(&damage->lost_storage, &damage->lost_targets, err);
    if (h5q_ok(err) && lost.elements && (!s->writes_substitutes || write_substitutes(&job, &lost, err)))
        h5q_add_lost_attribute(s->writer, place, &lost, err);
    h5q_free_box_list(&lost);
    return h5q_ok(err);
}
