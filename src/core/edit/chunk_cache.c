#include "core/edit/chunked.h"
#include "core/edit/heap_values.h"
#include "core/read/chunk.h"
#include "core/read/read_cache.h"

#include <assert.h>
#include <stdlib.h>

/* What a chunk costs beyond its elements, in its struct and in the table. */
enum { CHUNK_OVERHEAD = 160 };

static const h5q_array *array_of(const h5q_chunked *dataset) {
    return &dataset->dataset->array;
}

/* ---- The table, and the order of use ---- */

static uint64_t hash_of(const h5q_chunked *dataset, const uint64_t *start) {
    const uint64_t odd_mixer = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = 0;
    for (unsigned d = 0; d < dataset->tree.rank; d++) hash = (hash ^ hash >> 29) * odd_mixer + start[d];
    return hash;
}

static h5q_open_chunk *find(const h5q_chunk_cache *cache, const h5q_chunked *dataset, const uint64_t *start) {
    h5q_open_chunk *chunk = h5q_map_pointer(&cache->chunks, (uintptr_t)dataset, hash_of(dataset, start));
    while (chunk && memcmp(chunk->start, start, dataset->tree.rank * sizeof *start) != 0)
        chunk = chunk->same_hash;
    return chunk;
}

static void leave_order(h5q_chunk_cache *cache, h5q_open_chunk *chunk) {
    *(chunk->older ? &chunk->older->newer : &cache->oldest) = chunk->newer;
    *(chunk->newer ? &chunk->newer->older : &cache->newest) = chunk->older;
    cache->bytes -= CHUNK_OVERHEAD + array_of(chunk->owner)->grid.chunk_bytes;
}

static void make_newest(h5q_chunk_cache *cache, h5q_open_chunk *chunk) {
    chunk->older = cache->newest;
    chunk->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = chunk;
    cache->newest = chunk;
    cache->bytes += CHUNK_OVERHEAD + array_of(chunk->owner)->grid.chunk_bytes;
}

static void set_state(h5q_chunk_cache *cache, h5q_open_chunk *chunk, h5q_chunk_state state) {
    cache->changed += (size_t)(state == H5Q_CHUNK_CHANGED) - (chunk->state == H5Q_CHUNK_CHANGED);
    size_t more_waiting = (size_t)(state != H5Q_CHUNK_STORED) - (chunk->state != H5Q_CHUNK_STORED);
    cache->waiting += more_waiting;
    chunk->owner->waiting += more_waiting;
    if (state == H5Q_CHUNK_QUEUED && chunk->state != H5Q_CHUNK_QUEUED) leave_order(cache, chunk);
    if (state != H5Q_CHUNK_QUEUED && chunk->state == H5Q_CHUNK_QUEUED) make_newest(cache, chunk);
    chunk->state = state;
}

static void forget(h5q_chunk_cache *cache, h5q_open_chunk *chunk) {
    h5q_chunked *dataset = chunk->owner;
    set_state(cache, chunk, H5Q_CHUNK_STORED);
    leave_order(cache, chunk);
    uint64_t hash = hash_of(dataset, chunk->start);
    h5q_open_chunk *before = h5q_map_pointer(&cache->chunks, (uintptr_t)dataset, hash);
    if (before == chunk) {
        h5q_error unused; /* a key that has just been removed leaves room for itself */
        h5q_map_remove(&cache->chunks, (uintptr_t)dataset, hash);
        if (chunk->same_hash)
            h5q_map_put(&cache->chunks, (uintptr_t)dataset, hash, (uintptr_t)chunk->same_hash,
                        h5q_clear(&unused));
    } else {
        while (before->same_hash != chunk) before = before->same_hash;
        before->same_hash = chunk->same_hash;
    }
    dataset->cached--;
    h5q_return_chunk_buffer(&cache->queue, chunk->elements, array_of(dataset)->grid.chunk_bytes);
    free(chunk);
}

const uint8_t *h5q_cached_elements(const h5q_array *array, const uint64_t *start) {
    const h5q_editor *editor = (const h5q_editor *)array->space->editor;
    const h5q_chunked *dataset = ((const h5q_object *)array)->edited->chunked;
    const h5q_open_chunk *chunk = dataset && dataset->cached ? find(&editor->chunks, dataset, start) : NULL;
    return chunk ? chunk->elements : NULL;
}

/* ---- Storing ---- */

/* The queue's callback. */
static bool store_filtered(void *context, const h5q_chunk_job *job, h5q_span stored, h5q_error *err) {
    h5q_editor *editor = context;
    h5q_open_chunk *chunk = job->owner;
    if (!h5q_store_chunk_bytes(editor, chunk->owner, chunk->start, stored, job->mask, err)) return false;
    set_state(&editor->chunks, chunk, H5Q_CHUNK_STORED);
    if (!chunk->stays) forget(&editor->chunks, chunk);
    return true;
}

/* On failure the chunk stays as it is. */
static bool send(h5q_editor *editor, h5q_open_chunk *chunk, bool stays, h5q_error *err) {
    assert(chunk->state == H5Q_CHUNK_CHANGED);
    const h5q_array *array = array_of(chunk->owner);
    h5q_chunk_job job = {.pipeline = {array->storage.filters, array->storage.filter_count},
                         .type = array->type,
                         .bytes = chunk->elements,
                         .size = array->grid.chunk_bytes,
                         .may_round = true,
                         .owner = chunk};
    chunk->stays = stays;
    if (job.pipeline.count == 0 && stays && h5q_store_appended_rows(editor, chunk->owner, chunk, err)) {
        set_state(&editor->chunks, chunk, H5Q_CHUNK_STORED);
        return true;
    }
    if (job.pipeline.count == 0)
        return h5q_ok(err) && store_filtered(editor, &job, (h5q_span){job.bytes, job.size}, err);
    if (!h5q_enqueue_chunk(&editor->chunks.queue, &job, err)) return false;
    set_state(&editor->chunks, chunk, H5Q_CHUNK_QUEUED);
    return true;
}

/* Sending a chunk changes the order of use, so the chunks are listed first. */
bool h5q_store_chunks_of(h5q_editor *editor, const h5q_edited *dataset, h5q_error *err) {
    h5q_chunk_cache *cache = &editor->chunks;
    h5q_vector changed = {0};
    size_t left = cache->changed;
    for (h5q_open_chunk *chunk = cache->newest; left; chunk = chunk->older) {
        if (chunk->state != H5Q_CHUNK_CHANGED) continue;
        left--;
        if (dataset && chunk->owner->object != dataset) continue;
        h5q_open_chunk **listed = h5q_vector_push(&changed, sizeof(h5q_open_chunk *), err);
        if (!listed) break;
        *listed = chunk;
    }
    while (changed.count && h5q_ok(err))
        send(editor, ((h5q_open_chunk **)changed.items)[--changed.count], true, err);
    h5q_vector_free(&changed);
    return h5q_ok(err) && h5q_drain_queue(&cache->queue, err);
}

static bool make_room(h5q_editor *editor, uint64_t size, h5q_error *err) {
    h5q_chunk_cache *cache = &editor->chunks;
    while (cache->oldest && cache->bytes + size > cache->budget) {
        if (cache->oldest->state == H5Q_CHUNK_STORED)
            forget(cache, cache->oldest);
        else if (!send(editor, cache->oldest, false, err))
            return false;
    }
    return true;
}

/* A chunk is full once it has had as many elements as it can ever hold. */
bool h5q_note_written(h5q_editor *editor, h5q_open_chunk *chunk, uint64_t elements, h5q_error *err) {
    const h5q_array *array = array_of(chunk->owner);
    uint64_t room = 1;
    for (unsigned d = 0; d < array->shape.rank; d++)
        room *= h5q_min(array->layout.chunk_dims[d], array->shape.max_dims[d] - chunk->start[d]);
    /* One that is written again and again stays, rather than be filtered each time that its count is full. */
    bool is_filled_now = chunk->written < room && chunk->written + elements >= room;
    chunk->written = h5q_add(chunk->written, elements);
    return !is_filled_now || send(editor, chunk, false, err);
}

/* ---- Opening ---- */

const uint8_t *h5q_decode_stored_chunk(h5q_editor *editor, const h5q_array *array, const uint64_t *start,
                                       const h5q_chunk_record *record, h5q_error *err) {
    h5q_scratch *scratch = &editor->chunks.scratch;
    uint64_t cell[H5Q_MAX_RANK], size = array->grid.chunk_bytes;
    for (unsigned d = 0; d < array->shape.rank; d++) cell[d] = start[d] / array->layout.chunk_dims[d];
    if (!h5q_decode_chunk(array, cell, record, scratch, err)) return NULL;
    if (scratch->chunk.size == size) return scratch->chunk.data;

    /* Some writers leave out the unused end of an edge chunk. */
    uint8_t *whole = h5q_buffer_reserve(&editor->chunks.padded, size, err);
    if (!whole) return NULL;
    memcpy(whole, scratch->chunk.data, scratch->chunk.size);
    memset(whole + scratch->chunk.size, 0, size - scratch->chunk.size);
    return whole;
}

static bool set_elements(h5q_editor *editor, h5q_open_chunk *chunk, h5q_needed_values needed,
                         h5q_error *err) {
    const h5q_array *array = array_of(chunk->owner);
    h5q_chunk_record record;
    /* Even a chunk that is replaced whole is looked up, so that damage to the index is met before any change.
     */
    if (!h5q_find_in_chunk_tree(editor, &chunk->owner->tree, chunk->start, &record, err)) return false;
    if (needed == H5Q_ANY_VALUES) return true;
    if (needed == H5Q_FILL_VALUES || record.address == H5Q_NO_ADDRESS)
        return h5q_set_to_fill(editor, array, chunk->elements, array->grid.chunk_bytes / array->type->size,
                               err);
    const uint8_t *old = h5q_decode_stored_chunk(editor, array, chunk->start, &record, err);
    if (old) memcpy(chunk->elements, old, array->grid.chunk_bytes);
    return old;
}

static h5q_open_chunk *add_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start,
                                 h5q_needed_values needed, h5q_error *err) {
    h5q_chunk_cache *cache = &editor->chunks;
    size_t start_size = dataset->tree.rank * sizeof *start, size = array_of(dataset)->grid.chunk_bytes;
    h5q_open_chunk *chunk = make_room(editor, size, err) ? h5q_alloc(sizeof *chunk + start_size, err) : NULL;
    if (!chunk) return NULL;
    uint64_t hash = hash_of(dataset, start);
    *chunk = (h5q_open_chunk){.owner = dataset,
                              .same_hash = h5q_map_pointer(&cache->chunks, (uintptr_t)dataset, hash),
                              .elements = h5q_chunk_buffer(&cache->queue, size, err)};
    memcpy(chunk->start, start, start_size);
    if (chunk->elements && set_elements(editor, chunk, needed, err) &&
        h5q_map_put(&cache->chunks, (uintptr_t)dataset, hash, (uintptr_t)chunk, err)) {
        dataset->cached++;
        make_newest(cache, chunk);
        return chunk;
    }
    free(chunk->elements);
    free(chunk);
    return NULL;
}

/* A queued chunk belongs to another thread until it is stored. NULL if it is not in the cache. */
static h5q_open_chunk *find_unqueued(h5q_editor *editor, const h5q_chunked *dataset, const uint64_t *start,
                                     h5q_error *err) {
    h5q_open_chunk *chunk = dataset->cached ? find(&editor->chunks, dataset, start) : NULL;
    if (!chunk) return NULL;
    if (chunk->state == H5Q_CHUNK_QUEUED) chunk->stays = true;
    while (chunk->state == H5Q_CHUNK_QUEUED)
        if (!h5q_store_oldest_chunk(&editor->chunks.queue, err)) return NULL;
    return chunk;
}

h5q_open_chunk *h5q_change_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start,
                                 h5q_needed_values needed, h5q_error *err) {
    h5q_chunk_cache *cache = &editor->chunks;
    if (!h5q_mark_changed(editor, dataset->object, err)) return NULL;
    h5q_open_chunk *chunk = find_unqueued(editor, dataset, start, err);
    if (!chunk && h5q_ok(err)) chunk = add_chunk(editor, dataset, start, needed, err);
    if (!chunk) return NULL;
    set_state(cache, chunk, H5Q_CHUNK_CHANGED);
    if (cache->newest != chunk) {
        leave_order(cache, chunk);
        make_newest(cache, chunk);
    }
    return chunk;
}

bool h5q_drop_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start, h5q_error *err) {
    h5q_open_chunk *chunk = find_unqueued(editor, dataset, start, err);
    if (chunk) forget(&editor->chunks, chunk);
    return h5q_ok(err);
}

bool h5q_drop_stored_chunk(h5q_editor *editor, h5q_chunked *dataset, const uint64_t *start, h5q_error *err) {
    h5q_open_chunk *chunk = find_unqueued(editor, dataset, start, err);
    if (chunk && chunk->state == H5Q_CHUNK_CHANGED) send(editor, chunk, true, err);
    return h5q_ok(err) && h5q_drop_chunk(editor, dataset, start, err);
}

void h5q_drop_chunks_of(h5q_editor *editor, const h5q_chunked *dataset) {
    for (h5q_open_chunk *chunk = editor->chunks.newest, *older; dataset->cached; chunk = older) {
        assert(chunk);
        older = chunk->older;
        if (chunk->owner == dataset) forget(&editor->chunks, chunk);
    }
}

/* ---- The cache ---- */

static void drop_job(void *context, const h5q_chunk_job *job) {
    forget(&((h5q_editor *)context)->chunks, job->owner);
}

void h5q_init_chunk_cache(h5q_editor *editor) {
    const h5q_options *options = editor->space->options;
    editor->chunks.budget = h5q_chunk_cache_bytes(options);
    h5q_init_queue(&editor->chunks.queue, options->threads, store_filtered, drop_job, editor);
}

void h5q_empty_chunk_cache(h5q_editor *editor) {
    h5q_chunk_cache *cache = &editor->chunks;
    h5q_cancel_queue(&cache->queue);
    while (cache->oldest) forget(cache, cache->oldest);
}

void h5q_free_chunk_cache(h5q_editor *editor) {
    h5q_chunk_cache *cache = &editor->chunks;
    h5q_empty_chunk_cache(editor);
    h5q_free_queue(&cache->queue);
    h5q_map_free(&cache->chunks);
    h5q_free_scratch(&cache->scratch, 1);
    h5q_buffer_free(&cache->padded);
}
