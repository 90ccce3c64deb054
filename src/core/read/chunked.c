#include "core/read/chunked.h"

#include "core/base/parallel.h"
#include "core/read/chunk.h"
#include "core/read/editing.h"
#include "core/read/warning.h"

#include <inttypes.h>

/* Work is counted in decoded bytes. */
enum {
    WORK_PER_TASK = 64 << 10,
    WORK_FOR_THREADS = 128 << 10, /* less is done sooner than a thread can start and end */
    WORK_PER_LOOKUP = 256,
    COPIES_PER_DECODE = 8, /* bytes that are copied in the time that one is decoded */
    MOST_CHUNKS_PER_TASK = 1024
};

/* The touched chunks are numbered in row-major order. */
typedef struct {
    const h5q_request *request;
    h5q_read_cache *cache;             /* or NULL */
    h5q_vector cells;                  /* of uint64_t: the touched ones of each dimension in turn */
    size_t first_cell[H5Q_MAX_RANK];   /* where each dimension's start */
    uint64_t cell_count[H5Q_MAX_RANK]; /* how many it has */
    unsigned rank;
    uint64_t chunks, chunks_per_task;
    uint64_t first, end; /* the chunks that the tasks are to read */
} chunk_job;

static bool check_decodable(void *context, const uint64_t *cell, const h5q_chunk_record *record,
                            h5q_error *err) {
    (void)cell;
    return h5q_can_decode(context, record->mask, err);
}

bool h5q_check_chunked(const h5q_array *array, h5q_error *err) {
    h5q_reading reading;
    if (!h5q_begin_reading_array(array, false, &reading, err)) return false;
    h5q_scratch scratch = {0};
    h5q_index *index = h5q_scratch_index(&scratch, array, err);
    h5q_pipeline pipeline = {array->storage.filters, array->storage.filter_count};
    h5q_error found;
    /* A missing decoder matters only if some chunk passed through its filter. */
    if (index && !h5q_can_decode(&pipeline, 0, h5q_clear(&found))) {
        scratch.index_failed = !h5q_walk_chunks(
            index, &(h5q_chunk_visitor){.visit = check_decodable, .context = &pipeline}, h5q_clear(&found));
        if (found.code == H5Q_NO_FILTER) *err = found;
    }
    h5q_reset_scratch(&scratch, 1);
    h5q_end_reading(&reading);
    /* In a live file the index may have moved, and each chunk is judged when it is read. */
    if (h5q_is_live(array->space)) h5q_clear(err);
    return h5q_ok(err);
}

/* Append the cells of one dimension that hold a requested coordinate. */
static bool list_cells(const h5q_axis_map *axis, uint64_t chunk, h5q_vector *cells, h5q_error *err) {
    for (uint64_t low = 0, next; h5q_next_coordinate(axis, low, &next);) {
        uint64_t *cell = h5q_vector_push(cells, sizeof *cell, err);
        if (!cell) return false;
        *cell = next / chunk;
        low = h5q_mul(*cell + 1, chunk);
    }
    return true;
}

/* The caller frees `cells`, even on failure. */
static bool plan_job(const h5q_request *request, chunk_job *job, h5q_error *err) {
    const h5q_array *array = request->array;
    job->request = request;
    job->cells = (h5q_vector){0};
    job->chunks = 1;
    job->rank = array->shape.rank;
    for (unsigned d = 0; d < job->rank; d++) {
        job->first_cell[d] = job->cells.count;
        if (!list_cells(&request->map.axes[d], array->layout.chunk_dims[d], &job->cells, err)) return false;
        job->cell_count[d] = job->cells.count - job->first_cell[d];
        job->chunks *= job->cell_count[d];
    }
    job->chunks_per_task =
        h5q_min(h5q_divide_up(WORK_PER_TASK, array->grid.chunk_bytes), MOST_CHUNKS_PER_TASK);

    /* The cache is not used beside a writer, which may replace a chunk at any time, nor for more chunks than
     * it holds, which would only push each other out. */
    job->cache = request->private_cache;
    if (!job->cache && request->uses_cache && !h5q_may_be_changing(array->space)) {
        h5q_read_cache *cache = array->external_files->read_cache(array);
        if (h5q_cache_could_hold(cache, job->chunks, array->grid.chunk_bytes)) job->cache = cache;
    }
    return true;
}

static void cell_of(const chunk_job *job, uint64_t number, uint64_t *cell) {
    h5q_coordinates_in(job->cell_count, job->rank, number, cell);
    for (unsigned d = 0; d < job->rank; d++)
        cell[d] = ((const uint64_t *)job->cells.items)[job->first_cell[d] + cell[d]];
}

/* Append the cells of the chunks from `first`, as far as one prefetch takes them. */
static void append_cells(const chunk_job *job, uint64_t first, h5q_vector *cells) {
    size_t size = job->request->array->shape.rank * sizeof(uint64_t);
    h5q_error ignored;
    for (uint64_t number = first; size && number < job->chunks && cells->count < H5Q_PREFETCH_EXTENTS;
         number++) {
        uint64_t *cell = h5q_vector_push(cells, size, h5q_clear(&ignored));
        if (!cell) return;
        cell_of(job, number, cell);
    }
}

void h5q_prefetch_cells(const h5q_request *request, h5q_vector *cells) {
    h5q_error ignored;
    h5q_index *index =
        cells->count > 1 ? h5q_scratch_index(request->scratch, request->array, h5q_clear(&ignored)) : NULL;
    if (index) h5q_prefetch_index(index, cells->items, cells->count);
    h5q_vector_free(cells);
}

/* List what the chunks from `first` need from the file. Returns the number after the last that it covers. */
static uint64_t list_chunks(const chunk_job *job, uint64_t first, h5q_prefetch_list *list) {
    const h5q_request *request = job->request;
    h5q_vector cells = {0};
    append_cells(job, first, &cells);
    h5q_prefetch_cells(request, &cells);

    uint64_t cell[H5Q_MAX_RANK], end = h5q_min(job->chunks, first + H5Q_PREFETCH_EXTENTS);
    for (uint64_t number = first; number < end; number++) {
        h5q_chunk_record record;
        h5q_error err;
        cell_of(job, number, cell);
        /* The read itself will meet the fault, and report it. */
        if (!h5q_look_up_chunk(request->scratch, request->array, cell, &record, h5q_clear(&err))) break;
        if (h5q_must_fetch_chunk(request->array, job->cache, cell, &record))
            h5q_list_chunk(request, cell, &record, list);
        if (!h5q_prefetch_has_room(list)) return number + 1;
    }
    return end;
}

void h5q_list_chunked(const h5q_request *request, h5q_prefetch_list *list) {
    chunk_job job;
    h5q_error err;
    if (plan_job(request, &job, h5q_clear(&err))) {
        if (list->cells)
            append_cells(&job, 0, list->cells);
        else
            list_chunks(&job, 0, list);
    }
    h5q_vector_free(&job.cells);
}

static uint64_t prefetch_from(const chunk_job *job, uint64_t first) {
    h5q_prefetch_list list = {.budget = H5Q_PREFETCH_BYTES};
    uint64_t end = list_chunks(job, first, &list);
    h5q_send_prefetch(job->request->array->space, &list);
    return end;
}

static bool needs_threads(const chunk_job *job) {
    const h5q_request *request = job->request;
    const h5q_array *array = request->array;
    if (request->threads == 1 || job->chunks <= job->chunks_per_task) return false;
    uint64_t bytes = array->type->size;
    for (unsigned d = 0; d < array->shape.rank; d++) bytes = h5q_mul(bytes, request->map.axes[d].positions);
    uint64_t work = h5q_add(bytes / COPIES_PER_DECODE, h5q_mul(job->chunks, WORK_PER_LOOKUP));
    if (work >= WORK_FOR_THREADS) return true;

    uint64_t cell[H5Q_MAX_RANK], decodes = 0;
    for (uint64_t number = 0; array->grid.filtered && number < job->chunks; number++) {
        h5q_chunk_record record;
        h5q_error err;
        cell_of(job, number, cell);
        if (!h5q_look_up_chunk(request->scratch, array, cell, &record, h5q_clear(&err))) break;
        decodes += h5q_must_fetch_chunk(array, job->cache, cell, &record);
        if (decodes > 1 && h5q_mul(decodes, array->grid.chunk_bytes) >= WORK_FOR_THREADS - work) return true;
    }
    return false;
}

static bool read_some_chunks(void *context, uint64_t task, unsigned slot) {
    const chunk_job *job = context;
    const h5q_request *request = job->request;
    uint64_t cell[H5Q_MAX_RANK], first = job->first + task * job->chunks_per_task;
    uint64_t end = h5q_min(job->end, first + job->chunks_per_task);
    for (uint64_t number = first; number < end; number++) {
        cell_of(job, number, cell);
        if (!h5q_deliver_chunk(request, job->cache, cell, &request->scratch[slot])) return false;
    }
    return h5q_may_proceed(request->sink, (end - first) * request->array->grid.chunk_bytes);
}

static bool read_chunks(chunk_job *job, uint64_t first, uint64_t end, unsigned threads) {
    job->first = first;
    job->end = end;
    return h5q_run_tasks(threads, h5q_divide_up(end - first, job->chunks_per_task), read_some_chunks, job);
}

/* While the threads decode one batch of chunks, the next is on its way. */
static bool read_remote_chunks(chunk_job *job) {
    uint64_t first = 0, end = prefetch_from(job, 0);
    unsigned threads = needs_threads(job) ? job->request->threads : 1;
    while (first < job->chunks) {
        uint64_t next_end = prefetch_from(job, end);
        if (!read_chunks(job, first, end, threads)) return false;
        first = end;
        end = next_end;
    }
    return true;
}

bool h5q_read_chunked(const h5q_request *request) {
    const h5q_array *array = request->array;
    /* The layout repeats the element size, but PureHDF and JLD2 have written it wrong. */
    uint64_t stated_size = array->layout.chunk_dims[array->shape.rank];
    if (stated_size != array->type->size)
        h5q_warn_once(array, H5Q_WRONG_ELEMENT_SIZE,
                      "a dataset's chunks are read with its datatype's size of %zu bytes, "
                      "though its layout says %" PRIu64,
                      array->type->size, stated_size);
    chunk_job job;
    h5q_error err;
    bool delivered;
    if (!plan_job(request, &job, h5q_clear(&err)))
        delivered = h5q_fail_sink(request->sink, &err);
    else if (h5q_wants_prefetch(array->space))
        delivered = read_remote_chunks(&job);
    else
        delivered = read_chunks(&job, 0, job.chunks, needs_threads(&job) ? request->threads : 1);
    h5q_vector_free(&job.cells);
    return delivered;
}
