/* Copying a dataset's values by reading them. One that stores all its elements is read in large tiles that
 * suit both its own chunks and the copy's. Any other is scanned, so that what is unwritten stays so,
 * and so is one that is cut. */
#include "core/read/chunk.h"
#include "core/read/prefetch.h"
#include "core/read/virtual/mappings.h"
#include "core/read/warning.h"
#include "core/select/ordinal.h"
#include "toolkit/copy/copier.h"

#include <assert.h>

enum { TILE_BYTES = 8 << 20, SHORTEST_RUN_BYTES = 4096 };

typedef struct {
    h5q_copier *copier;
    const h5q_copy_place *place;
    const h5q_cut *cut;             /* or NULL */
    uint64_t scanned[H5Q_MAX_RANK]; /* where in the copy the scanned box starts */
    uint64_t stored_bytes, stored_chunks;
    h5q_error *cause, *err;
} job;

/* `elements` are in the copier's buffer if they need translating. */
static bool write_box(const job *j, const uint64_t *start, const uint64_t *dims, const void *elements) {
    const h5q_info *info = &j->place->object->info;
    uint64_t count = h5q_product(dims, info->shape->rank);
    h5q_error fault;
    if (!h5q_translate_elements(j->copier, j->place, j->copier->elements.data, count, NULL, j->err))
        return false;
    h5q_retyping *retyping = &j->copier->retyping;
    elements = h5q_retype(retyping, elements, count, j->err);
    if (!elements) return false;
    const h5q_type *type = retyping->plan ? retyping->type : info->type;
    if (h5q_output_box(j->copier->output, j->place->id, type, start, dims, elements, &fault) != H5Q_OK)
        return h5q_blame_writer(&fault, j->cause, j->err);
    double share = (double)count / (double)(j->cut ? &j->cut->shape : info->shape)->elements;
    return h5q_advance_copy(j->copier, (uint64_t)(share * (double)j->stored_bytes), j->err);
}

/* ---- In tiles ---- */

static bool copy_tile(const job *j, const uint64_t *start, const uint64_t *tile) {
    const h5q_object *dataset = j->place->object;
    const h5q_shape *shape = dataset->info.shape;
    uint64_t dims[H5Q_MAX_RANK] = {0}, in_copy[H5Q_MAX_RANK] = {0};
    h5q_range ranges[H5Q_MAX_RANK];
    for (unsigned d = 0; d < shape->rank; d++) {
        dims[d] = h5q_min(tile[d], shape->dims[d] - start[d]);
        in_copy[d] = start[d] - h5q_start_of_cut(j->cut, d);
        ranges[d] = (h5q_range){.start = start[d], .stride = 1, .count = dims[d], .block = 1};
    }
    uint64_t size = h5q_mul(h5q_product(dims, shape->rank), dataset->info.type->size);
    uint64_t limit = dataset->array.space->options->max_chunk_bytes;
    if (size > h5q_max(limit, TILE_BYTES))
        return h5q_fail(j->cause, H5Q_LIMIT, H5Q_NO_ADDRESS, "a chunk or an element exceeds the chunk limit");
    void *elements = h5q_buffer_reserve(&j->copier->elements, size, j->err);
    return elements && h5q_read(dataset, ranges, H5Q_RAW, elements, size, j->cause) == H5Q_OK &&
           write_box(j, in_copy, dims, elements);
}

bool h5q_copy_box(h5q_copier *copier, const h5q_copy_place *place, const uint64_t *start,
                  const uint64_t *box_dims, h5q_error *cause, h5q_error *err) {
    job j = {.copier = copier,
             .place = place,
             .cut = h5q_cut_in(copier, place->object),
             .cause = cause,
             .err = err};
    return copy_tile(&j, start, box_dims);
}

/* Multiply each dimension of the tile, from the last, until it reaches `goal` or has `most` elements. */
static void grow_tile(const h5q_shape *shape, const uint64_t *goal, uint64_t most, uint64_t *tile) {
    for (unsigned d = shape->rank; d--;) {
        uint64_t affordable = h5q_max(most / h5q_product(tile, shape->rank), 1);
        uint64_t factor = h5q_min(h5q_divide_up(goal[d], tile[d]), affordable);
        tile[d] = h5q_min(h5q_mul(tile[d], factor), shape->dims[d]);
    }
}

/* The elements of a tile that follow one another in a contiguous dataset. */
static uint64_t run_of(const h5q_shape *shape, const uint64_t *tile) {
    uint64_t run = 1;
    for (unsigned d = shape->rank; d--;) {
        run *= tile[d];
        if (tile[d] < shape->dims[d]) break;
    }
    return run;
}

/* A tile is whole chunks of the original, so that each is decoded once. Where it can, it also covers chunks
 * of the copy, which the writer then need not gather in its scratch file. */
static void choose_tile(const h5q_array *array, const h5q_storage *storage, uint64_t *tile) {
    const h5q_shape *shape = &array->shape;
    const uint64_t *own_chunk = h5q_whole_chunk_dims(array);
    size_t element_size = array->type->size;
    uint64_t most = h5q_max(h5q_min(TILE_BYTES, array->space->options->memory) / element_size, 1);
    for (unsigned d = 0; d < shape->rank; d++)
        tile[d] = own_chunk ? h5q_min(own_chunk[d], shape->dims[d]) : 1;
    if (storage->layout == H5Q_CHUNKED) grow_tile(shape, storage->chunk_dims, most, tile);
    grow_tile(shape, shape->dims, most, tile);

    /* Short runs would have each part of the file read many times over. */
    if (own_chunk || run_of(shape, tile) * element_size >= SHORTEST_RUN_BYTES) return;
    for (unsigned d = 0; d < shape->rank; d++) tile[d] = 1;
    grow_tile(shape, shape->dims, most, tile);
}

static void copy_in_tiles(const job *j, const h5q_storage *storage) {
    const h5q_array *array = &j->place->object->array;
    unsigned rank = array->shape.rank;
    uint64_t tile[H5Q_MAX_RANK] = {0}, counts[H5Q_MAX_RANK], position[H5Q_MAX_RANK],
             start[H5Q_MAX_RANK] = {0};
    choose_tile(array, storage, tile);
    for (unsigned d = 0; d < rank; d++) {
        counts[d] = h5q_divide_up(array->shape.dims[d], tile[d]);
        position[d] = 0;
    }
    do {
        for (unsigned d = 0; d < rank; d++) start[d] = position[d] * tile[d];
    } while (copy_tile(j, start, tile) && h5q_next_position(position, counts, rank));
}

/* ---- By a scan ---- */

/* The reader only warns of these, and gives fill or zeros in their place. */
static bool check_sources_were_whole(const h5q_object *dataset, h5q_error *cause) {
    unsigned missing = 1U << H5Q_MISSING_SOURCE | 1U << H5Q_SHORT_SOURCE | 1U << H5Q_DAMAGED_SOURCE |
                       1U << H5Q_DENIED_SOURCE | 1U << H5Q_SHORT_RAW_FILE;
    return !(*dataset->array.warned & missing) ||
           h5q_fail(cause, H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                    "it cannot be inlined, as some of the values that it takes from elsewhere are missing");
}

/* A scan would come to a missing source only after all the values before it. */
static bool check_sources_exist(const h5q_array *array, h5q_error *cause) {
    /* The scan opens many remote sources at once, so for small ones it is the quicker check. */
    enum { BYTES_WORTH_A_REQUEST = 16 << 20 };
    uint64_t size = h5q_mul(array->shape.elements, array->type->size);
    if (h5q_wants_prefetch(array->space) && size / BYTES_WORTH_A_REQUEST < array->resolved_count) return true;

    for (size_t i = 0; i < array->resolved_count && h5q_ok(cause); i++) {
        const h5q_resolved_mapping *mapping = &array->resolved[i];
        if (i && mapping->source_number == mapping[-1].source_number) continue;
        const h5q_array *source =
            array->external_files->open_source(array, mapping->file, mapping->dataset, cause);
        if (!source)
            return h5q_fail(cause, H5Q_NOT_FOUND, H5Q_NO_ADDRESS,
                            "it cannot be inlined, as its virtual source %s in %s is missing",
                            mapping->dataset, mapping->file);
        check_sources_exist(source, cause);
        array->external_files->close_source(source);
    }
    return h5q_ok(cause);
}

/* What a source of a virtual dataset has not written reads as that source's own fill value, which the copy
 * must store unless it is the virtual dataset's too. */
static bool may_stay_unwritten(const h5q_info *dataset, const h5q_slab *slab) {
    if (!slab->is_uniform && slab->unwritten[0] < slab->count) return false;
    if (dataset->storage->layout != H5Q_VIRTUAL) return true;
    const uint8_t *values = slab->values[0];
    size_t size = dataset->type->size;
    if (memcmp(values, values + size, (slab->count - 1) * size) != 0) return false;
    if (dataset->storage->fill) return memcmp(values, dataset->storage->fill, size) == 0;
    return values[0] == 0 && memcmp(values, values + 1, size - 1) == 0;
}

static bool copy_slab(void *context, const h5q_slab *slab) {
    const job *j = context;
    if (!check_sources_were_whole(j->place->object, j->cause)) return false;
    if (may_stay_unwritten(&j->place->object->info, slab)) return h5q_advance_copy(j->copier, 0, j->err);
    assert(!slab->is_uniform);
    const h5q_type *type = j->place->object->info.type;
    const void *elements = slab->values[0];
    uint64_t start[H5Q_MAX_RANK] = {0};
    for (unsigned d = 0; d < j->place->object->info.shape->rank; d++)
        start[d] = j->scanned[d] + slab->box_start[d];
    bool is_shifted = j->cut && j->cut->shift.before_jump;
    if (type->indirect || is_shifted) {
        void *copy = h5q_buffer_reserve(&j->copier->elements, slab->count * type->size, j->err);
        if (!copy) return false;
        elements = memcpy(copy, elements, slab->count * type->size);
        if (is_shifted && !h5q_shift_longitudes(j->cut, type, start, slab->box_dims, copy, j->cause))
            return false;
    }
    return write_box(j, start, slab->box_dims, elements);
}

/* `axes` is NULL for all of the dataset. */
static void copy_by_scan(job *j, const h5q_axis *axes) {
    h5q_consumer consumer = {.size = sizeof consumer, .context = j, .finish = copy_slab, .any_order = true};
    h5q_selection selection = {.size = sizeof selection, .axes = axes};
    h5q_error fault;
    h5q_status status = h5q_scan_selection(&j->place->object, 1, &selection, &consumer, &fault);
    if (status != H5Q_OK && status != H5Q_STOPPED) *j->cause = fault;
}

/* ---- A cut ---- */

static bool scan_box_of_cut(job *j, const h5q_storage *storage, const uint64_t *dims) {
    if (h5q_product(dims, j->cut->shape.rank) == 0) return true;
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_arena arena = {.budget = UINT64_MAX};
    if ((j->place->object->info.type->indirect || h5q_check_encoders(storage, j->cause)) &&
        h5q_select_in_cut(j->cut, j->scanned, dims, axes, &arena, j->err))
        copy_by_scan(j, axes);
    h5q_arena_free(&arena);
    return h5q_ok(j->err) && h5q_ok(j->cause) && check_sources_were_whole(j->place->object, j->cause);
}

/* The whole chunks are copied as stored. What lies beyond them along each dimension is a box to be read. */
static void copy_cut(job *j, const h5q_storage *storage) {
    const h5q_info *info = &j->place->object->info;
    const h5q_shape *shape = &j->cut->shape;
    uint64_t whole[H5Q_MAX_RANK], dims[H5Q_MAX_RANK];
    if (!h5q_keeps_chunks(j->copier, info, storage) || !h5q_whole_chunks_in_cut(j->cut, info, whole)) {
        j->stored_bytes = info->storage->size;
        scan_box_of_cut(j, storage, shape->dims);
        return;
    }
    if (!h5q_copy_stored_chunks(j->copier, j->place, whole, j->err)) return;
    memcpy(dims, shape->dims, shape->rank * sizeof *dims);
    for (unsigned d = 0; d < shape->rank; d++) {
        j->scanned[d] = whole[d];
        dims[d] -= whole[d];
        if (!scan_box_of_cut(j, storage, dims)) return;
        j->scanned[d] = 0;
        dims[d] = whole[d];
    }
}

/* ---- Choosing the way ---- */

static bool count_chunk(void *context, const h5q_chunk *chunk) {
    job *j = context;
    const h5q_shape *shape = j->place->object->info.shape;
    for (unsigned d = 0; d < shape->rank; d++)
        if (chunk->start[d] >= shape->dims[d]) return true;
    j->stored_chunks++;
    j->stored_bytes = h5q_add(j->stored_bytes, chunk->size);
    return true;
}

/* Also sets the job's `stored_bytes`, or its cause. */
static bool stores_everything(job *j) {
    const h5q_object *dataset = j->place->object;
    const h5q_storage *storage = dataset->info.storage;
    const h5q_shape *shape = dataset->info.shape;
    if (storage->layout != H5Q_CHUNKED) {
        j->stored_bytes = storage->external_count ? 0 : storage->size;
        return storage->layout != H5Q_VIRTUAL && storage->size > 0;
    }
    uint64_t cells = 1;
    for (unsigned d = 0; d < shape->rank; d++) cells *= h5q_divide_up(shape->dims[d], storage->chunk_dims[d]);
    return h5q_each_chunk(dataset, count_chunk, j, j->cause) == H5Q_OK && j->stored_chunks == cells;
}

static void copy_by_reading(job *j, const h5q_storage *storage) {
    const h5q_object *dataset = j->place->object;
    bool is_whole = stores_everything(j);
    bool stores_any = is_whole || j->stored_chunks || dataset->info.storage->layout == H5Q_VIRTUAL;
    if (!h5q_ok(j->cause) || !stores_any) return;
    /* The writer would skip an optional filter that it lacks, and so leave the values uncompressed. */
    if (!dataset->info.type->indirect && !h5q_check_encoders(storage, j->cause)) return;
    if (is_whole)
        copy_in_tiles(j, storage);
    else if (check_sources_exist(&dataset->array, j->cause))
        copy_by_scan(j, NULL);
    check_sources_were_whole(dataset, j->cause);
}

bool h5q_copy_values(h5q_copier *copier, const h5q_copy_place *place, const h5q_storage *storage,
                     h5q_error *err) {
    const h5q_info *info = &place->object->info;
    if (storage->layout == H5Q_VIRTUAL || storage->external_count || info->shape->elements == 0) return true;
    h5q_error cause;
    job j = {.copier = copier,
             .place = place,
             .cut = h5q_cut_in(copier, place->object),
             .cause = h5q_clear(&cause),
             .err = err};
    if (j.cut)
        copy_cut(&j, storage);
    else if (h5q_keeps_chunks(copier, info, storage))
        h5q_copy_stored_chunks(copier, place, info->shape->dims, err);
    else
        copy_by_reading(&j, storage);
    return h5q_ok(&cause) ? h5q_ok(err) : h5q_lose(copier, place, H5Q_LOST_VALUES, &cause, err);
}
