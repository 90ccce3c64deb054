/* Copying chunks as they are stored. Unless they are trusted, each is also decoded, on all threads, if there
 * is a decoder for it: only that shows damage, which the copy must not pass on as sound. */
#include "core/base/parallel.h"
#include "core/read/prefetch.h"
#include "toolkit/copy/copier.h"

#include <stdlib.h>

enum { BATCH_CHUNKS = 4096, BATCH_BYTES = 64 << 20, BYTES_WORTH_A_THREAD = 256 << 10 };

struct h5q_chunk_slot {
    h5q_buffer stored;
    h5q_decoder decoder;
    bool has_full_size;
    h5q_error cause;
};

typedef struct {
    h5q_copier *copier;
    const h5q_copy_place *place;
    const h5q_array *array;
    const h5q_cut *cut;   /* or NULL */
    const uint64_t *dims; /* of the box of the copy that is wanted */
    h5q_vector chunks;    /* of h5q_chunk, whose `start` is not set */
    h5q_vector starts;    /* of `rank` coordinates */
    uint64_t bytes;
    h5q_error *cause, *err;
} batch;

static size_t slot_count(const h5q_copier *copier) {
    return 2 * (size_t)copier->file->space.info.threads;
}

void h5q_free_chunk_slots(h5q_copier *copier) {
    for (size_t i = 0; copier->slots && i < slot_count(copier); i++) {
        h5q_buffer_free(&copier->slots[i].stored);
        h5q_free_decoder(&copier->slots[i].decoder);
    }
    free(copier->slots);
}

static h5q_chunk chunk_at(const batch *b, uint64_t index) {
    h5q_chunk chunk = ((const h5q_chunk *)b->chunks.items)[index];
    chunk.start = (const uint64_t *)b->starts.items + index * b->array->shape.rank;
    return chunk;
}

static uint64_t address_of(const batch *b, const h5q_chunk *chunk) {
    return chunk->offset - b->array->space->info.user_block;
}

/* A chunk past the limit is neither loaded nor of full size, so that reading it then tells of the limit. */
static bool load_chunk(void *context, uint64_t task, unsigned slot_number) {
    const batch *b = context;
    const h5q_array *array = b->array;
    struct h5q_chunk_slot *slot = &b->copier->slots[slot_number];
    h5q_error *cause = h5q_clear(&slot->cause);
    h5q_chunk chunk = chunk_at(b, task);
    uint64_t address = address_of(b, &chunk), full_size = array->grid.chunk_bytes;
    slot->has_full_size = false;
    /* A file under edit may be the one that is being written, so it is read by a call that takes a turn. */
    bool is_edited = array->space->editor;
    if ((!is_edited && !h5q_space_holds(array->space, address, chunk.size, "chunk", cause)) ||
        h5q_max(chunk.size, full_size) > array->space->options->max_chunk_bytes ||
        !h5q_buffer_reserve(&slot->stored, chunk.size, cause))
        return true;
    if (is_edited)
        h5q_read_chunk(b->place->object, chunk.start, NULL, slot->stored.data, chunk.size, cause);
    else
        h5q_read_at(array->space, address, slot->stored.data, chunk.size, "chunk", cause);
    if (!h5q_ok(cause)) return true;
    if (b->copier->settings->trusts_chunks) {
        slot->has_full_size = array->storage.filter_count || chunk.size == full_size;
        return true;
    }

    h5q_pipeline pipeline = {array->storage.filters, array->storage.filter_count};
    h5q_encoded encoded = {{slot->stored.data, chunk.size}, chunk.skipped, full_size, chunk.offset};
    slot->has_full_size = h5q_decode(&slot->decoder, &pipeline, &encoded, cause).size == full_size;
    if (cause->code == H5Q_NO_FILTER) {
        h5q_clear(cause);
        slot->has_full_size = true;
    }
    return true;
}

/* The new index can only say that such a chunk skipped its filters, and libhdf5 would go on believing so
 * after it had rewritten the chunk through a filter that keeps its size. It is therefore filtered now, if it
 * can be. */
static bool is_unfiltered_edge(const h5q_array *array, const h5q_chunk *chunk) {
    h5q_error ignored;
    return array->layout.edges_unfiltered && chunk->skipped && h5q_check_encoders(&array->storage, &ignored);
}

static bool store_chunk(void *context, uint64_t task, unsigned slot_number) {
    const batch *b = context;
    const struct h5q_chunk_slot *slot = &b->copier->slots[slot_number];
    h5q_chunk chunk = chunk_at(b, task);
    if (!h5q_ok(&slot->cause)) {
        *b->cause = slot->cause;
        return false;
    }
    if (!h5q_advance_copy(b->copier, chunk.size, b->err)) return false;
    /* The reader knows whether a short chunk is damaged, or only lacks what lies beyond the dataset. */
    if (!slot->has_full_size || is_unfiltered_edge(b->array, &chunk))
        return h5q_copy_box(b->copier, b->place, chunk.start, b->array->storage.chunk_dims, b->cause, b->err);
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < b->array->shape.rank; d++)
        start[d] = chunk.start[d] - h5q_start_of_cut(b->cut, d);
    chunk.start = start;
    h5q_error fault;
    return h5q_output_chunk(b->copier->output, b->place->id, &chunk, slot->stored.data, &fault) == H5Q_OK ||
           h5q_blame_writer(&fault, b->cause, b->err);
}

static void prefetch_batch(const batch *b) {
    h5q_prefetch_list list = {.budget = UINT64_MAX};
    for (size_t i = 0; i < b->chunks.count; i++) {
        h5q_chunk chunk = chunk_at(b, i);
        h5q_list_for_prefetch(&list, address_of(b, &chunk), chunk.size);
    }
    h5q_send_prefetch(b->array->space, &list);
}

static bool copy_batch(batch *b) {
    const h5q_array *array = b->array;
    if (h5q_wants_prefetch(array->space)) prefetch_batch(b);

    /* A thread has two slots, each with a stored chunk and two stages of its decoding. */
    enum { BUFFERS_PER_THREAD = 6 };
    uint64_t chunk_bytes = array->grid.chunk_bytes;
    uint64_t affordable = array->space->options->memory / BUFFERS_PER_THREAD / chunk_bytes;
    uint64_t worthwhile = h5q_mul(b->chunks.count, chunk_bytes) / BYTES_WORTH_A_THREAD;
    uint64_t threads = h5q_min(slot_count(b->copier) / 2, h5q_max(h5q_min(affordable, worthwhile), 1));
    /* With nothing to decode, threads would only wait for each other's turns on a file under edit. */
    if (array->space->editor && (b->copier->settings->trusts_chunks || !array->storage.filter_count))
        threads = 1;

    bool is_copied = h5q_run_ordered((unsigned)threads, b->chunks.count, load_chunk, store_chunk, b);
    b->chunks.count = b->starts.count = 0;
    b->bytes = 0;
    return is_copied;
}

static bool add_to_batch(void *context, const h5q_chunk *chunk) {
    batch *b = context;
    const h5q_shape *shape = &b->array->shape;
    /* A dataset that has shrunk may still index chunks beyond its end. */
    for (unsigned d = 0; d < shape->rank; d++) {
        uint64_t first = h5q_start_of_cut(b->cut, d);
        if (chunk->start[d] < first || chunk->start[d] - first >= b->dims[d]) return true;
    }

    h5q_chunk *added = h5q_vector_push(&b->chunks, sizeof *added, b->err);
    uint64_t *start = added ? h5q_vector_push(&b->starts, shape->rank * sizeof *start, b->err) : NULL;
    if (!start) return false;
    *added = *chunk;
    memcpy(start, chunk->start, shape->rank * sizeof *start);
    b->bytes = h5q_add(b->bytes, chunk->size);
    if (b->array->space->editor) return true; /* this callback may not change such a file */
    uint64_t most_bytes = h5q_wants_prefetch(b->array->space) ? 2 * H5Q_PREFETCH_BYTES : BATCH_BYTES;
    return (b->chunks.count < BATCH_CHUNKS && b->bytes < most_bytes) || copy_batch(b);
}

bool h5q_copy_stored_chunks(h5q_copier *copier, const h5q_copy_place *place, const uint64_t *dims,
                            h5q_error *err) {
    if (!copier->slots) copier->slots = h5q_alloc_zeroed(slot_count(copier), sizeof *copier->slots, err);
    if (!copier->slots) return false;
    h5q_error cause, index_fault;
    batch b = {.copier = copier,
               .place = place,
               .array = &place->object->array,
               .cut = h5q_cut_in(copier, place->object),
               .dims = dims,
               .cause = h5q_clear(&cause),
               .err = err};
    h5q_status status = h5q_each_chunk(place->object, add_to_batch, &b, &index_fault);
    if (status != H5Q_STOPPED && copy_batch(&b) && status != H5Q_OK) cause = index_fault;
    h5q_vector_free(&b.chunks);
    h5q_vector_free(&b.starts);
    return h5q_ok(&cause) ? h5q_ok(err) : h5q_lose(copier, place, H5Q_LOST_VALUES, &cause, err);
}
