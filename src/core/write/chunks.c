/* A chunk is "open" from its first element until its last. Its entry in the dataset's list then has size 0,
 * and in place of an offset the chunk's place among the writer's `open_chunks`. */
#include "core/write/chunks.h"

#include "core/write/pieces.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_OPEN_BYTES = 16 << 20 };

typedef struct {
    h5q_pending_dataset *dataset;
    size_t place;      /* in the dataset's list */
    uint64_t missing;  /* elements that are still to come */
    uint8_t *elements; /* or else they are pieces in the writer's `pieces` */
    h5q_piece latest;
    h5q_coverage given; /* of `elements`; pieces are checked for repeats only when they are joined */
} open_chunk;

static size_t chunk_bytes(const h5q_pending_dataset *dataset) {
    return dataset->chunk_elements * dataset->type->given->size;
}

/* ---- A dataset's list ---- */

static h5q_indexed_chunk *entry_at(const h5q_pending_dataset *dataset, size_t place) {
    assert(place < dataset->chunks.count);
    return (h5q_indexed_chunk *)dataset->chunks.items + place;
}

static uint64_t ordinal_of(const h5q_pending_dataset *dataset, const uint64_t *start) {
    const uint64_t *chunk_dims = dataset->storage.chunk_dims;
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < dataset->shape.rank; d++)
        ordinal = ordinal * h5q_divide_up(dataset->shape.dims[d], chunk_dims[d]) + start[d] / chunk_dims[d];
    return ordinal;
}

static int by_ordinal(const void *a, const void *b) {
    return h5q_compare(((const h5q_indexed_chunk *)a)->ordinal, ((const h5q_indexed_chunk *)b)->ordinal);
}

static bool follows_all(const h5q_pending_dataset *dataset, uint64_t ordinal) {
    size_t count = dataset->chunks.count;
    return dataset->places.count == 0 && (count == 0 || entry_at(dataset, count - 1)->ordinal < ordinal);
}

static h5q_indexed_chunk *find_entry(const h5q_pending_dataset *dataset, uint64_t ordinal) {
    if (follows_all(dataset, ordinal)) return NULL;
    if (dataset->places.count == 0)
        return bsearch(&(h5q_indexed_chunk){.ordinal = ordinal}, dataset->chunks.items, dataset->chunks.count,
                       sizeof(h5q_indexed_chunk), by_ordinal);
    uint64_t found = h5q_map_get(&dataset->places, 0, ordinal);
    return found ? entry_at(dataset, found - 1) : NULL;
}

/* Most callers go through the chunks in order, and so never pay for the map. */
static h5q_indexed_chunk *add_entry(h5q_pending_dataset *dataset, uint64_t ordinal, h5q_error *err) {
    bool needs_map = !follows_all(dataset, ordinal);
    h5q_indexed_chunk *entry = h5q_vector_push(&dataset->chunks, sizeof *entry, err);
    if (!entry) return NULL;
    *entry = (h5q_indexed_chunk){.ordinal = ordinal};
    for (size_t place = dataset->places.count; needs_map && place < dataset->chunks.count; place++)
        if (!h5q_map_put(&dataset->places, 0, entry_at(dataset, place)->ordinal, place + 1, err)) return NULL;
    return entry;
}

/* ---- Open chunks ---- */

static open_chunk *open_chunk_at(const h5q_writer *writer, size_t place) {
    assert(place < writer->open_chunks.count);
    return (open_chunk *)writer->open_chunks.items + place;
}

/* `is_covered` says that the caller is about to set every element of the chunk, so that it needs no fill. */
static bool give_memory(h5q_writer *writer, open_chunk *chunk, bool is_covered, h5q_error *err) {
    const h5q_pending_dataset *dataset = chunk->dataset;
    chunk->elements = h5q_chunk_buffer(&writer->queue, chunk_bytes(dataset), err);
    if (!chunk->elements) return false;
    writer->open_bytes += chunk_bytes(dataset);
    if (!is_covered) h5q_fill_elements(dataset, chunk->elements, dataset->chunk_elements);
    return true;
}

/* Once a band of chunks is complete, the next one takes its place in the scratch file. */
static bool join_pieces(h5q_writer *writer, open_chunk *chunk, h5q_error *err) {
    const h5q_pending_dataset *dataset = chunk->dataset;
    const uint64_t *chunk_dims = dataset->storage.chunk_dims;
    uint64_t start[H5Q_MAX_RANK];
    h5q_chunk_start(&dataset->shape, chunk_dims, entry_at(dataset, chunk->place)->ordinal, start);
    if (!give_memory(writer, chunk, false, err)) return false;
    h5q_target_box target = {.bounds = {dataset->shape.rank, start, chunk_dims},
                             .elements = chunk->elements,
                             .given = &chunk->given};
    if (!h5q_join_pieces(&writer->pieces, chunk->latest, dataset->type->given->size, &target,
                         &writer->scratch))
        return false;
    assert(writer->chunks_in_pieces > 0);
    if (--writer->chunks_in_pieces == 0) h5q_rewind_spool(&writer->pieces);
    return true;
}

/* `arriving` is the number of the chunk's elements that come with the present call. */
static open_chunk *begin_chunk(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_tile bounds,
                               uint64_t arriving, h5q_error *err) {
    static const uint64_t origin[H5Q_MAX_RANK];
    uint64_t needed = h5q_overlap_of(bounds, (h5q_tile){bounds.rank, origin, dataset->shape.dims});
    h5q_indexed_chunk *entry = add_entry(dataset, ordinal_of(dataset, bounds.origin), err);
    open_chunk *chunk = entry ? h5q_vector_push(&writer->open_chunks, sizeof *chunk, err) : NULL;
    if (!chunk) return NULL;
    entry->offset = writer->open_chunks.count - 1;
    *chunk = (open_chunk){.dataset = dataset,
                          .place = dataset->chunks.count - 1,
                          .missing = needed,
                          .given.size = dataset->chunk_elements};

    /* One chunk may always be open in memory, since even the largest must be there once it is complete. */
    if (arriving < needed && writer->open_bytes &&
        writer->open_bytes + chunk_bytes(dataset) > MOST_OPEN_BYTES) {
        writer->chunks_in_pieces++;
        return chunk;
    }
    return give_memory(writer, chunk, arriving == dataset->chunk_elements, err) ? chunk : NULL;
}

static bool store_chunk(h5q_writer *writer, h5q_indexed_chunk *entry, const void *bytes, h5q_error *err) {
    entry->offset = h5q_reserve_values(writer, entry->size);
    return h5q_spool_write(&writer->values, entry->offset, bytes, entry->size, err);
}

static bool store_job(void *context, const h5q_chunk_job *job, h5q_span stored, h5q_error *err) {
    h5q_writer *writer = context;
    h5q_indexed_chunk *entry = entry_at(job->owner, job->place);
    entry->size = stored.size;
    entry->mask = job->mask;
    if (!store_chunk(writer, entry, stored.data, err)) return false;
    h5q_return_chunk_buffer(&writer->queue, job->bytes, job->size);
    return true;
}

static void drop_job(void *context, const h5q_chunk_job *job) {
    (void)context;
    free(job->bytes);
}

void h5q_start_chunk_queue(h5q_writer *writer, unsigned threads) {
    h5q_init_queue(&writer->queue, threads, store_job, drop_job, writer);
}

/* Takes the job's bytes, on failure too. */
static bool enqueue(h5q_writer *writer, const h5q_chunk_job *job, h5q_error *err) {
    bool has_nothing_to_wait_for = writer->queue.count == 0 && job->pipeline.count == 0;
    if (has_nothing_to_wait_for ? store_job(writer, job, (h5q_span){job->bytes, job->size}, err)
                                : h5q_enqueue_chunk(&writer->queue, job, err))
        return true;
    free(job->bytes);
    return false;
}

/* The caller sets the job's `bytes`. */
static h5q_chunk_job job_for(const h5q_writer *writer, h5q_pending_dataset *dataset, size_t place) {
    return (h5q_chunk_job){.pipeline = {dataset->storage.filters, dataset->storage.filter_count},
                           .type = dataset->type->stored,
                           .size = dataset->chunk_elements * dataset->type->stored->size,
                           .may_round = writer->may_round,
                           .owner = dataset,
                           .place = place};
}

static bool end_chunk(h5q_writer *writer, open_chunk *open, h5q_error *err) {
    if (!open->elements && !join_pieces(writer, open, err)) return false;
    h5q_free_coverage(&open->given);
    open_chunk chunk = *open;
    h5q_pending_dataset *dataset = chunk.dataset;
    h5q_indexed_chunk *entry = entry_at(dataset, chunk.place);

    /* The last open chunk takes its place. */
    assert(entry->size == 0 && open == open_chunk_at(writer, entry->offset));
    *open = *open_chunk_at(writer, writer->open_chunks.count - 1);
    writer->open_chunks.count--;
    entry_at(open->dataset, open->place)->offset = entry->offset;

    entry->size = chunk_bytes(dataset);
    assert(writer->open_bytes >= entry->size);
    writer->open_bytes -= entry->size;
    if (dataset->type->stored->indirect) {
        h5q_spool_append(&writer->held, chunk.elements, entry->size, &entry->offset, err);
        free(chunk.elements);
        return h5q_ok(err);
    }
    h5q_chunk_job job = job_for(writer, dataset, chunk.place);
    job.bytes = chunk.elements;
    return enqueue(writer, &job, err);
}

static bool add_to_chunk(h5q_writer *writer, h5q_pending_dataset *dataset, const uint64_t *start,
                         const h5q_given_box *box, h5q_error *err) {
    h5q_tile bounds = {dataset->shape.rank, start, dataset->storage.chunk_dims};
    uint64_t arriving = h5q_overlap_of(bounds, box->bounds);
    const h5q_indexed_chunk *entry = find_entry(dataset, ordinal_of(dataset, start));
    assert(arriving > 0);
    if (entry && (entry->size > 0 || arriving > open_chunk_at(writer, entry->offset)->missing))
        return h5q_refuse_repeat(err);
    open_chunk *chunk =
        entry ? open_chunk_at(writer, entry->offset) : begin_chunk(writer, dataset, bounds, arriving, err);
    if (!chunk) return false;
    bool comes_whole = !entry && arriving == chunk->missing;
    h5q_target_box target = {
        .bounds = bounds, .elements = chunk->elements, .given = comes_whole ? NULL : &chunk->given};
    if (chunk->elements)
        h5q_copy_overlap(box, &target, err);
    else
        h5q_add_piece(&writer->pieces, &chunk->latest, box, bounds, &writer->scratch);
    chunk->missing -= arriving;
    return h5q_ok(err) && (chunk->missing > 0 || end_chunk(writer, chunk, err));
}

bool h5q_add_to_chunks(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_given_box *box,
                       h5q_error *err) {
    const uint64_t *chunk_dims = dataset->storage.chunk_dims;
    h5q_tile bounds = box->bounds;
    uint64_t first[H5Q_MAX_RANK], counts[H5Q_MAX_RANK], position[H5Q_MAX_RANK], start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < bounds.rank; d++) {
        first[d] = bounds.origin[d] / chunk_dims[d];
        counts[d] = (bounds.origin[d] + bounds.extent[d] - 1) / chunk_dims[d] - first[d] + 1;
        position[d] = 0;
    }
    do {
        for (unsigned d = 0; d < bounds.rank; d++) start[d] = (first[d] + position[d]) * chunk_dims[d];
        if (!add_to_chunk(writer, dataset, start, box, err)) return false;
    } while (h5q_next_position(position, counts, bounds.rank));
    return true;
}

bool h5q_close_chunks(h5q_writer *writer, h5q_error *err) {
    while (writer->open_chunks.count)
        if (!end_chunk(writer, open_chunk_at(writer, writer->open_chunks.count - 1), err)) return false;
    assert(writer->open_bytes == 0 && writer->chunks_in_pieces == 0);
    if (!h5q_drain_queue(&writer->queue, err)) return false;
    for (size_t i = 0; i < writer->objects.count; i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (!dataset || dataset->places.count == 0) continue;
        h5q_map_free(&dataset->places);
        h5q_vector_sort(&dataset->chunks, sizeof(h5q_indexed_chunk), by_ordinal);
    }
    return true;
}

bool h5q_enqueue_held_chunks(h5q_writer *writer, h5q_pending_dataset *dataset, h5q_error *err) {
    for (size_t place = 0; place < dataset->chunks.count; place++) {
        h5q_chunk_job job = job_for(writer, dataset, place);
        job.bytes = h5q_chunk_buffer(&writer->queue, job.size, err);
        if (!job.bytes ||
            !h5q_spool_read(&writer->held, entry_at(dataset, place)->offset, job.bytes, job.size, err)) {
            free(job.bytes);
            return false;
        }
        if (!enqueue(writer, &job, err)) return false;
    }
    return true;
}

void h5q_free_chunks(h5q_writer *writer) {
    for (size_t i = 0; i < writer->open_chunks.count; i++) {
        free(open_chunk_at(writer, i)->elements);
        h5q_free_coverage(&open_chunk_at(writer, i)->given);
    }
    h5q_vector_free(&writer->open_chunks);
    for (size_t i = 0; i < writer->objects.count; i++) {
        h5q_pending_dataset *dataset = h5q_object_number(writer, i)->dataset;
        if (!dataset) continue;
        h5q_vector_free(&dataset->chunks);
        h5q_free_coverage(&dataset->given);
        h5q_map_free(&dataset->places);
    }
}

/* ---- Chunks that come already filtered ---- */

bool h5q_check_chunk_is_new(const h5q_pending_dataset *dataset, const uint64_t *start, h5q_error *err) {
    for (unsigned d = 0; d < dataset->shape.rank; d++)
        h5q_require(err, start[d] < dataset->shape.dims[d] && start[d] % dataset->storage.chunk_dims[d] == 0,
                    "no chunk of the dataset starts there");
    return h5q_ok(err) &&
           h5q_require(err, !find_entry(dataset, ordinal_of(dataset, start)), "a chunk was written twice");
}

bool h5q_add_stored_chunk(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_chunk *chunk,
                          const void *bytes, h5q_error *err) {
    h5q_indexed_chunk *entry = add_entry(dataset, ordinal_of(dataset, chunk->start), err);
    if (!entry) return false;
    entry->size = chunk->size;
    entry->mask = chunk->skipped & (uint32_t)h5q_low_bits((unsigned)dataset->storage.filter_count);
    if (writer->queue.count == 0) return store_chunk(writer, entry, bytes, err);

    /* The chunk must not overtake those in the queue, or the order in the file would depend on timing. */
    h5q_chunk_job job = {.bytes = h5q_chunk_buffer(&writer->queue, chunk->size, err),
                         .size = chunk->size,
                         .mask = entry->mask,
                         .may_round = writer->may_round,
                         .owner = dataset,
                         .place = dataset->chunks.count - 1};
    if (!job.bytes) return false;
    memcpy(job.bytes, bytes, chunk->size);
    return enqueue(writer, &job, err);
}
