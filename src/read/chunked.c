#include "read/chunked.h"

#include "base/parallel.h"
#include "read/chunk_cache.h"
#include "read/contiguous.h"
#include "read/scratch.h"
#include "read/warning.h"

#include <inttypes.h>

enum { LARGEST_PLAIN_CHUNK = 1 << 20, BYTES_PER_TASK = 64 << 10, MOST_CHUNKS_PER_TASK = 1024 };

typedef struct {
    const h5q_request *request;
    h5q_vector touched[H5Q_MAX_RANK]; /* of uint64_t: chunk positions along each dimension */
    uint64_t chunks, chunks_per_task;
} chunk_job;

static h5q_pipeline pipeline_of(const h5q_array *array) {
    return (h5q_pipeline){array->storage.filters, array->storage.filter_count};
}

bool h5q_reads_whole_chunks(const h5q_array *array) {
    return array->storage.layout == H5Q_CHUNKED &&
           (array->grid.filtered || array->grid.chunk_bytes <= LARGEST_PLAIN_CHUNK);
}

static bool check_decodable(void *context, const uint64_t *position, const h5q_chunk_record *record,
                            h5q_error *err) {
    (void)position;
    return h5q_can_decode(context, record->mask, err);
}

bool h5q_check_chunked(const h5q_array *array, h5q_error *err) {
    h5q_index *index = h5q_open_index(&array->grid, err);
    h5q_pipeline pipeline = pipeline_of(array);
    h5q_error found;
    /* A missing decoder matters only if some chunk passed through its filter. */
    if (index && !h5q_can_decode(&pipeline, 0, h5q_clear(&found))) {
        h5q_walk_chunks(index, &(h5q_chunk_visitor){check_decodable, &pipeline, NULL}, h5q_clear(&found));
        if (found.code == H5Q_NO_FILTER) *err = found;
    }
    h5q_close_index(index);
    return h5q_ok(err);
}

/* The bytes up to the last element that lies inside the dataset. */
static uint64_t bytes_in_use(const h5q_array *array, h5q_tile tile) {
    uint64_t last = 0;
    for (unsigned d = 0; d < tile.rank; d++)
        last = last * tile.extent[d] + h5q_min(tile.extent[d], array->shape.dims[d] - tile.origin[d]) - 1;
    return (last + 1) * array->type->size;
}

static bool is_edge(const h5q_array *array, h5q_tile tile) {
    for (unsigned d = 0; d < tile.rank; d++)
        if (tile.extent[d] > array->shape.dims[d] - tile.origin[d]) return true;
    return false;
}

/* Some writers leave out the unused end of an edge chunk. */
static bool check_size(const h5q_array *array, h5q_tile tile, uint64_t size, uint64_t address,
                       h5q_error *err) {
    uint64_t full = array->grid.chunk_bytes;
    if (size == full) return true;
    uint64_t offset = h5q_offset_of(array->space, address);
    if (size > full || size < bytes_in_use(array, tile))
        return h5q_fail(err, H5Q_CORRUPT, offset, "chunk: it has %" PRIu64 " bytes instead of %" PRIu64, size,
                        full);
    h5q_warn_once(array, H5Q_SHORT_CHUNK,
                  "the edge chunk at offset %" PRIu64 " has %" PRIu64 " bytes instead of %" PRIu64
                  ", which still cover its elements",
                  offset, size, full);
    return true;
}

static bool within_chunk_limit(const h5q_array *array, const h5q_chunk_record *record, h5q_error *err) {
    uint64_t limit = array->space->options->max_chunk_bytes,
             size = h5q_max(array->grid.chunk_bytes, record->size);
    return size <= limit ||
           h5q_fail(err, H5Q_LIMIT, h5q_offset_of(array->space, record->address),
                    "chunk: %" PRIu64 " bytes exceed the chunk limit of %" PRIu64, size, limit);
}

static bool decode_chunk(const h5q_array *array, h5q_tile tile, const h5q_chunk_record *record,
                         h5q_scratch *scratch, h5q_error *err) {
    const h5q_address_space *v = array->space;
    if (scratch->chunk.data && scratch->chunk_address == record->address) return true;
    scratch->chunk.data = NULL;
    if (!h5q_space_holds(v, record->address, record->size, "chunk", err) ||
        !within_chunk_limit(array, record, err) || !h5q_buffer_reserve(&scratch->stored, record->size, err) ||
        !h5q_read_at(v, record->address, scratch->stored.data, record->size, "chunk", err))
        return false;
    h5q_pipeline pipeline = pipeline_of(array);
    h5q_encoded encoded = {{scratch->stored.data, record->size},
                           record->mask,
                           array->grid.chunk_bytes,
                           h5q_offset_of(v, record->address)};
    if (array->layout.edges_unfiltered && is_edge(array, tile)) pipeline.count = 0;
    scratch->chunk = h5q_decode(&scratch->decoder, &pipeline, &encoded, err);
    scratch->chunk_address = record->address;
    return h5q_ok(err);
}

static const h5q_span *decoded_chunk(const h5q_request *request, h5q_tile tile,
                                     const h5q_chunk_record *record, h5q_scratch *scratch, h5q_error *err) {
    const h5q_span *cached = request->cache ? h5q_cached_chunk(request->cache, record->address) : NULL;
    if (cached) return cached;
    if (!decode_chunk(request->array, tile, record, scratch, err)) return NULL;
    if (request->cache) h5q_cache_chunk(request->cache, record->address, scratch->chunk);
    return &scratch->chunk;
}

static bool read_chunk(const h5q_request *request, const uint64_t *position, h5q_scratch *scratch) {
    const h5q_array *array = request->array;
    uint64_t origin[H5Q_MAX_RANK];
    h5q_tile tile = {array->shape.rank, origin, array->layout.chunk_dims};
    for (unsigned d = 0; d < tile.rank; d++) origin[d] = position[d] * tile.extent[d];

    h5q_error err;
    h5q_chunk_record record;
    h5q_clear(&err);
    if (!scratch->index) scratch->index = h5q_open_index(&array->grid, &err);
    if (!scratch->index || !h5q_find_chunk(scratch->index, position, &record, &err))
        return err.code == H5Q_LIMIT ? h5q_fail_sink(request->sink, &err)
                                     : h5q_deliver_loss(request, tile, &err);
    if (record.address == H5Q_NO_ADDRESS) return h5q_deliver_fill(request, tile);
    if (!h5q_reads_whole_chunks(array)) {
        if (check_size(array, tile, record.size, record.address, &err))
            return h5q_read_stored_tile(request, tile, record.address, &scratch->stored);
    } else {
        const h5q_span *chunk = decoded_chunk(request, tile, &record, scratch, &err);
        if (chunk && check_size(array, tile, chunk->size, record.address, &err))
            return h5q_deliver_tile(request, tile, chunk->data);
    }
    return h5q_deliver_loss(request, tile, &err);
}

static bool read_some_chunks(void *context, uint64_t task, unsigned slot) {
    const chunk_job *job = context;
    uint64_t position[H5Q_MAX_RANK], end = h5q_min(job->chunks, (task + 1) * job->chunks_per_task);
    for (uint64_t number = task * job->chunks_per_task; number < end; number++) {
        uint64_t rest = number;
        for (unsigned d = job->request->array->shape.rank; d--; rest /= job->touched[d].count)
            position[d] = ((const uint64_t *)job->touched[d].items)[rest % job->touched[d].count];
        if (!read_chunk(job->request, position, &job->request->scratch[slot])) return false;
    }
    return true;
}

static bool list_touched(const h5q_request_axis *axis, uint64_t chunk, h5q_vector *touched, h5q_error *err) {
    uint64_t next = 0;
    for (const h5q_run *run = axis->runs; run < axis->runs + axis->count; run++) {
        for (next = h5q_max(next, run->from / chunk); next <= (run->from + run->length - 1) / chunk; next++) {
            uint64_t *position = h5q_vector_push(touched, sizeof *position, err);
            if (!position) return false;
            *position = next;
        }
    }
    return true;
}

/* The layout repeats the element size, but PureHDF and JLD2 have written it wrong, so the type's is used. */
static void warn_of_element_size(const h5q_array *array) {
    uint64_t stated = array->layout.chunk_dims[array->shape.rank];
    if (stated != array->type->size)
        h5q_warn_once(array, H5Q_WRONG_ELEMENT_SIZE,
                      "a dataset's chunks are read with its datatype's size of %zu bytes, "
                      "though its layout says %" PRIu64,
                      array->type->size, stated);
}

bool h5q_read_chunked(const h5q_request *request) {
    const h5q_array *array = request->array;
    warn_of_element_size(array);
    chunk_job job = {.request = request, .chunks = 1};
    job.chunks_per_task =
        h5q_min(h5q_divide_up(BYTES_PER_TASK, array->grid.chunk_bytes), MOST_CHUNKS_PER_TASK);
    h5q_error err;
    h5q_clear(&err);
    for (unsigned d = 0; d < array->shape.rank &&
                         list_touched(&request->axes[d], array->layout.chunk_dims[d], &job.touched[d], &err);
         d++)
        job.chunks *= job.touched[d].count;
    bool delivered = h5q_ok(&err)
                         ? h5q_run_tasks(request->threads, h5q_divide_up(job.chunks, job.chunks_per_task),
                                         read_some_chunks, &job)
                         : h5q_fail_sink(request->sink, &err);
    for (unsigned d = 0; d < array->shape.rank; d++) h5q_vector_free(&job.touched[d]);
    return delivered;
}
