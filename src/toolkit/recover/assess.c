#include "toolkit/recover/assess.h"

#include "core/base/parallel.h"
#include "core/filter/ids.h"
#include "core/model/object.h"
#include "core/read/chunk.h"
#include "core/select/ordinal.h"

#include <assert.h>
#include <stdlib.h>

enum { TASK_BYTES = 256 << 10, MOST_CHUNKS_PER_TASK = 256 };

bool h5q_is_loss(const h5q_error *cause) {
    return cause->code != H5Q_IO && cause->code != H5Q_NOMEM && cause->code != H5Q_STOPPED;
}

void h5q_note_fault(assessor *by, const h5q_error *cause) {
    if (!h5q_is_loss(cause) && h5q_ok(by->err)) *by->err = *cause;
    if (cause->code == H5Q_CORRUPT && cause->offset != H5Q_NO_ADDRESS)
        h5q_include_extent(&by->faults, (h5q_extent){cause->offset, 1}, by->err);
}

bool h5q_carry_bytes(assessor *by, uint64_t bytes, h5q_error *err) {
    by->carried_bytes = h5q_add(by->carried_bytes, bytes);
    return by->carried_bytes <= by->most_carried_bytes ||
           h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                    "its values use the same bytes over and over, so a copy could fill the disk");
}

h5q_box h5q_chunk_shape_of(const h5q_object *dataset) {
    const h5q_info *info = h5q_describe(dataset);
    h5q_box shape = h5q_whole_box(info->shape);
    for (unsigned d = 0; info->storage->layout == H5Q_CHUNKED && d < info->shape->rank; d++)
        shape.length[d] = info->storage->chunk_dims[d];
    shape.elements = h5q_product(shape.length, shape.rank);
    return shape;
}

static h5q_box grid_of(const h5q_object *dataset) {
    h5q_box grid = h5q_whole_box(h5q_describe(dataset)->shape), chunk = h5q_chunk_shape_of(dataset);
    for (unsigned d = 0; d < grid.rank; d++) grid.length[d] = h5q_divide_up(grid.length[d], chunk.length[d]);
    grid.elements = h5q_product(grid.length, grid.rank);
    return grid;
}

/* From a box of the grid to the elements that it covers. */
static h5q_box cover(const h5q_object *dataset, h5q_box cells) {
    h5q_box whole = h5q_whole_box(h5q_describe(dataset)->shape), chunk = h5q_chunk_shape_of(dataset);
    for (unsigned d = 0; d < cells.rank; d++) {
        cells.first[d] *= chunk.length[d];
        cells.length[d] =
            h5q_min(h5q_mul(cells.length[d], chunk.length[d]), whole.length[d] - cells.first[d]);
    }
    cells.elements = h5q_product(cells.length, cells.rank);
    return cells;
}

h5q_box h5q_box_of_chunk(const h5q_object *dataset, uint64_t ordinal) {
    h5q_box grid = grid_of(dataset), cell;
    assert(ordinal < grid.elements);
    h5q_take_box(&grid, &(h5q_stretch){ordinal, 1}, 1, &cell);
    return cover(dataset, cell);
}

static void add_cells(h5q_box_list *list, const h5q_object *dataset, h5q_stretch cells, h5q_error *err) {
    h5q_box grid = grid_of(dataset), part;
    while (h5q_take_box(&grid, &cells, UINT64_MAX, &part)) {
        part = cover(dataset, part);
        h5q_add_to_boxes(list, &part, err);
    }
}

/* ---- The bytes of a chunk that are gone ---- */

/* How many of an unfiltered chunk's elements start in the file before `offset`. An edge chunk stores elements
 * beyond the dataset, which do not count. */
static uint64_t elements_before(const h5q_object *dataset, const stored_chunk *chunk, uint64_t offset) {
    if (offset <= chunk->stored.offset) return 0;
    h5q_box inside = h5q_box_of_chunk(dataset, chunk->ordinal), stored = h5q_chunk_shape_of(dataset);
    uint64_t started = h5q_divide_up(offset - chunk->stored.offset, dataset->array.type->size);
    uint64_t low = 0, high = inside.elements;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2, coordinates[H5Q_MAX_RANK];
        h5q_coordinates_in(inside.length, inside.rank, middle, coordinates);
        if (h5q_ordinal_in(stored.length, stored.rank, coordinates) < started)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t bytes_present(const h5q_object *dataset, const stored_chunk *chunk) {
    return h5q_min(chunk->stored.size,
                   h5q_store_bytes_from(dataset->array.space->store, chunk->stored.offset));
}

h5q_stretch h5q_next_intact_run(const assessor *by, const h5q_object *dataset, const stored_chunk *chunk,
                                uint64_t first) {
    h5q_box inside = h5q_box_of_chunk(dataset, chunk->ordinal);
    if (chunk->state == CHUNK_LOST) return (h5q_stretch){0};
    if (chunk->state == CHUNK_INTACT) return (h5q_stretch){first, inside.elements - first};

    uint64_t end = chunk->stored.offset + bytes_present(dataset, chunk);
    for (size_t i = h5q_first_extent_after(&by->zeroed, chunk->stored.offset);; i++) {
        h5q_extent gap = i < by->zeroed.count ? h5q_extent_at(&by->zeroed, i) : (h5q_extent){end, 0};
        /* An element that starts before the gap but reaches into it is lost too. */
        uint64_t gap_start = h5q_min(gap.offset, end);
        uint64_t stop =
            elements_before(dataset, chunk, gap_start - h5q_min(gap_start, dataset->array.type->size - 1));
        if (first < stop) return (h5q_stretch){first, stop - first};
        if (gap.offset >= end) return (h5q_stretch){0};
        first = h5q_max(first, elements_before(dataset, chunk, h5q_extent_end(gap)));
    }
}

/* Zeros pass for values under most filters, and are even their own Fletcher32 checksum. */
static bool notices_zeros(const h5q_storage *storage, const stored_chunk *chunk) {
    for (size_t i = 0; i < storage->filter_count; i++)
        if (storage->filters[i].id == H5Q_FILTER_DEFLATE && !(chunk->skipped >> i & 1)) return true;
    return false;
}

static chunk_state state_of_bytes(const assessor *by, const h5q_object *dataset, const stored_chunk *chunk) {
    const h5q_array *array = &dataset->array;
    bool is_cut = bytes_present(dataset, chunk) < chunk->stored.size;
    bool is_zeroed = h5q_overlaps_any(&by->zeroed, chunk->stored);
    if (is_cut && h5q_reads_whole_chunks(array)) return CHUNK_LOST;
    if (array->storage.layout == H5Q_CHUNKED && array->grid.filtered)
        return is_zeroed && !notices_zeros(&array->storage, chunk) ? CHUNK_LOST : CHUNK_INTACT;
    bool is_short = array->storage.layout == H5Q_CHUNKED && chunk->stored.size < array->grid.chunk_bytes;
    return is_cut || is_zeroed || is_short ? CHUNK_PARTLY_LOST : CHUNK_INTACT;
}

static void add_losses_of_chunk(const assessor *by, const h5q_object *dataset, const stored_chunk *chunk,
                                h5q_box_list *lost) {
    if (chunk->state == CHUNK_INTACT) return;
    h5q_box inside = h5q_box_of_chunk(dataset, chunk->ordinal);
    uint64_t next = 0;
    for (h5q_stretch intact; (intact = h5q_next_intact_run(by, dataset, chunk, next)).count;) {
        h5q_add_run_to_boxes(lost, &inside, (h5q_stretch){next, intact.first - next}, by->err);
        next = intact.first + intact.count;
    }
    h5q_add_run_to_boxes(lost, &inside, (h5q_stretch){next, inside.elements - next}, by->err);
}

/* ---- Decoding ---- */

/* The state of one task while it runs. */
typedef struct {
    h5q_buffer element;
    h5q_error failure, lack_of_decoder;
} decoding_slot;

typedef struct {
    assessor *by;
    const h5q_object *dataset;
    assessment *result;
    uint64_t chunks_per_task;
    decoding_slot *slots;
} decoding;

/* A chunk is decoded whole, so its first element vouches for the rest. */
static bool decode_chunk(const h5q_object *dataset, stored_chunk *chunk, decoding_slot *slot) {
    const h5q_type *type = dataset->array.type;
    h5q_box inside = h5q_box_of_chunk(dataset, chunk->ordinal);
    h5q_range first[H5Q_MAX_RANK];
    for (unsigned d = 0; d < inside.rank; d++) first[d] = (h5q_range){inside.first[d], 1, 1, 1};
    h5q_error cause;
    if (!h5q_buffer_reserve(&slot->element, type->size, &slot->failure)) return false;
    if (h5q_read(dataset, first, H5Q_RAW, slot->element.data, type->size, &cause) == H5Q_OK) return true;
    /* No chunk may be so large in a new file, so a want of memory for one is not worth giving up for. */
    bool is_vast = cause.code == H5Q_NOMEM && dataset->array.grid.chunk_bytes > UINT32_MAX;
    if (cause.code == H5Q_NO_FILTER) slot->lack_of_decoder = cause;
    if (cause.code == H5Q_NO_FILTER && !type->indirect) return true;
    if (h5q_is_loss(&cause) || is_vast)
        chunk->state = CHUNK_LOST;
    else
        slot->failure = cause;
    return h5q_ok(&slot->failure);
}

static bool decode_some(void *context, uint64_t task, unsigned slot) {
    const decoding *job = context;
    stored_chunk *chunks = job->result->chunks.items;
    uint64_t end = h5q_min(job->result->chunks.count, (task + 1) * job->chunks_per_task);
    for (uint64_t i = task * job->chunks_per_task; i < end; i++) {
        if (chunks[i].state == CHUNK_LOST) continue;
        /* If one chunk lacks a decoder then all do, and each attempt would cost a walk of the index. */
        bool is_pointless = !h5q_ok(&job->slots[slot].lack_of_decoder) && !job->dataset->array.type->indirect;
        if (!is_pointless && !decode_chunk(job->dataset, &chunks[i], &job->slots[slot])) return false;
        uint64_t bytes = job->by->counts_progress ? chunks[i].stored.size : 0;
        if (!h5q_advance(job->by->progress, bytes, &job->slots[slot].failure)) return false;
    }
    return true;
}

static void decode_chunks(assessor *by, const h5q_object *dataset, assessment *result) {
    unsigned threads = dataset->array.space->options->threads;
    uint64_t per_task =
        h5q_min(h5q_divide_up(TASK_BYTES, dataset->array.grid.chunk_bytes), MOST_CHUNKS_PER_TASK);
    decoding job = {by, dataset, result, per_task, h5q_alloc_zeroed(threads, sizeof *job.slots, by->err)};
    if (!job.slots) return;
    h5q_run_tasks(threads, h5q_divide_up(result->chunks.count, per_task), decode_some, &job);
    for (decoding_slot *slot = job.slots; slot < job.slots + threads; slot++) {
        if (!h5q_ok(&slot->failure)) *by->err = slot->failure;
        if (!h5q_ok(&slot->lack_of_decoder)) result->lack_of_decoder = slot->lack_of_decoder;
        h5q_buffer_free(&slot->element);
    }
    free(job.slots);
}

/* ---- The index ---- */

typedef struct {
    assessor *by;
    const h5q_object *dataset;
    assessment *result;
    h5q_box grid;
    h5q_index *index; /* NULL if it is lost */
} indexing;

/* Chunks beyond the extent are left over from a larger one, or were never published by their writer. */
static bool list_chunk(void *context, const uint64_t *cell, const h5q_chunk_record *record, h5q_error *err) {
    const indexing *in = context;
    const h5q_array *array = &in->dataset->array;
    for (unsigned d = 0; d < array->shape.rank; d++)
        if (cell[d] >= in->grid.length[d]) return true;
    stored_chunk *chunk = h5q_vector_push(&in->result->chunks, sizeof *chunk, err);
    if (!chunk) return false;
    *chunk = (stored_chunk){.ordinal = h5q_ordinal_in(in->grid.length, array->shape.rank, cell),
                            .stored = {h5q_offset_of(array->space, record->address), record->size},
                            .skipped = h5q_skipped_filters(array, cell, record)};
    chunk->state = state_of_bytes(in->by, in->dataset, chunk);
    return true;
}

static int by_ordinal(const void *a, const void *b) {
    return h5q_compare(((const stored_chunk *)a)->ordinal, ((const stored_chunk *)b)->ordinal);
}

/* If two chunks claim the same coordinates, neither can be believed. */
static void sort_chunks(h5q_vector *list) {
    h5q_vector_sort(list, sizeof(stored_chunk), by_ordinal);
    stored_chunk *chunks = list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept && chunks[kept - 1].ordinal == chunks[i].ordinal)
            chunks[kept - 1].state = CHUNK_LOST;
        else
            chunks[kept++] = chunks[i];
    }
    list->count = kept;
}

static bool list_chunks(indexing *in) {
    h5q_damage damage = {0};
    h5q_error cause;
    in->index = h5q_open_index(&in->dataset->array.grid, h5q_clear(&cause));
    if (in->index) h5q_walk_chunks(in->index, &(h5q_chunk_visitor){list_chunk, in, &damage}, &cause);
    in->result->has_damaged_index = damage.total || !h5q_ok(&cause);
    h5q_note_fault(in->by, &cause);
    for (size_t i = 0; h5q_damage_cause(&damage, i); i++)
        h5q_note_fault(in->by, h5q_damage_cause(&damage, i));
    h5q_damage_free(&damage);
    sort_chunks(&in->result->chunks);
    return h5q_ok(in->by->err);
}

/* In a damaged index, only a search for a chunk can tell one that was never written from one that is lost. */
static void judge_unlisted(indexing *in, h5q_stretch cells) {
    for (; in->result->has_damaged_index && in->index && cells.count && in->by->lookups_left;
         in->by->lookups_left--) {
        uint64_t cell[H5Q_MAX_RANK];
        h5q_coordinates_in(in->grid.length, in->grid.rank, cells.first, cell);
        h5q_chunk_record record;
        h5q_error cause;
        bool is_unwritten =
            h5q_find_chunk(in->index, cell, &record, h5q_clear(&cause)) && record.address == H5Q_NO_ADDRESS;
        add_cells(is_unwritten ? &in->result->unwritten : &in->result->lost_storage, in->dataset,
                  (h5q_stretch){cells.first, 1}, in->by->err);
        cells = (h5q_stretch){cells.first + 1, cells.count - 1};
    }
    add_cells(in->result->has_damaged_index ? &in->result->lost_storage : &in->result->unwritten, in->dataset,
              cells, in->by->err);
}

static void sum_up_chunks(indexing *in) {
    const stored_chunk *chunks = in->result->chunks.items;
    uint64_t next = 0;
    for (size_t i = 0; i < in->result->chunks.count; i++) {
        const stored_chunk *chunk = &chunks[i];
        assert(chunk->ordinal >= next);
        if (chunk->ordinal > next) judge_unlisted(in, (h5q_stretch){next, chunk->ordinal - next});
        next = chunk->ordinal + 1;
        add_losses_of_chunk(in->by, in->dataset, chunk, &in->result->lost_storage);
        h5q_extent present = {chunk->stored.offset, bytes_present(in->dataset, chunk)};
        if (chunk->state == CHUNK_LOST && present.size == chunk->stored.size)
            h5q_include_extent(&in->by->faults, present, in->by->err);
        in->by->stored_bytes = h5q_add(in->by->stored_bytes, present.size);
        if (chunk->state != CHUNK_LOST && !h5q_carry_bytes(in->by, present.size, in->by->err)) return;
    }
    judge_unlisted(in, (h5q_stretch){next, in->grid.elements - next});
}

bool h5q_assess_values(assessor *by, const h5q_object *dataset, bool trusts_decoding, assessment *result) {
    const h5q_array *array = &dataset->array;
    const h5q_storage *storage = &array->storage;
    *result = (assessment){0};
    /* The values of virtual and external datasets are elsewhere, and stay there. */
    bool is_elsewhere =
        storage->layout == H5Q_VIRTUAL || (storage->layout == H5Q_CONTIGUOUS && storage->external_count);
    if (!array->shape.elements || is_elsewhere) return true;

    indexing in = {.by = by, .dataset = dataset, .result = result, .grid = grid_of(dataset)};
    if (storage->layout == H5Q_CHUNKED) {
        if (list_chunks(&in) && !trusts_decoding) decode_chunks(by, dataset, result);
    } else if (storage->layout == H5Q_COMPACT) {
        h5q_vector_add(&result->chunks, &(stored_chunk){0}, sizeof(stored_chunk), by->err);
    } else if (storage->offset != H5Q_NO_ADDRESS) {
        stored_chunk all = {.stored = {storage->offset, array->shape.elements * array->type->size}};
        all.state = state_of_bytes(by, dataset, &all);
        h5q_vector_add(&result->chunks, &all, sizeof all, by->err);
    }
    if (h5q_ok(by->err)) sum_up_chunks(&in);
    h5q_close_index(in.index);
    return h5q_ok(by->err);
}

void h5q_free_assessment(assessment *a) {
    h5q_vector_free(&a->chunks);
    h5q_free_box_list(&a->lost_storage);
    h5q_free_box_list(&a->lost_targets);
    h5q_free_box_list(&a->unwritten);
}
