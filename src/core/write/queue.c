#include "core/write/queue.h"

#include "core/base/parallel.h"
#include "core/format/encoders.h"

#include <stdlib.h>

enum {
    BATCH_BYTES = 16 << 20,
    LARGEST_BATCH_BYTES = 256 << 20, /* rather than take more, some threads stay idle */
    BATCH_JOBS = 4096,
    BYTES_WORTH_A_THREAD = 16 << 10
};

typedef struct {
    h5q_chunk_job job;
    size_t capacity;
} queued_job;

struct h5q_queue_worker {
    h5q_encoder encoder;
    h5q_error err;
};

static void free_spares(h5q_queue *queue) {
    uint8_t **spares = queue->spares.items;
    while (queue->spares.count) free(spares[--queue->spares.count]);
}

uint8_t *h5q_chunk_buffer(h5q_queue *queue, size_t size, h5q_error *err) {
    if (size != queue->spare_size) free_spares(queue);
    queue->spare_size = size;
    uint8_t **spares = queue->spares.items;
    return queue->spares.count ? spares[--queue->spares.count] : h5q_alloc(size, err);
}

static void release_buffer(h5q_queue *queue, const queued_job *queued) {
    h5q_error ignored;
    uint8_t **slot = queued->capacity == queue->spare_size
                         ? h5q_vector_push(&queue->spares, sizeof *slot, h5q_clear(&ignored))
                         : NULL;
    if (slot)
        *slot = queued->job.bytes;
    else
        free(queued->job.bytes);
}

/* The result takes the place of the elements. */
static bool filter_job(void *context, uint64_t task, unsigned slot) {
    const h5q_queue *queue = context;
    struct h5q_queue_worker *worker = &queue->workers[slot];
    queued_job *queued = (queued_job *)queue->jobs.items + task;
    h5q_chunk_job *job = &queued->job;
    if (job->pipeline.count == 0) return true;
    h5q_span result = h5q_encode(&worker->encoder, &job->pipeline, job->type,
                                 (h5q_span){job->bytes, job->size}, &job->mask, &worker->err);
    if (!result.data) return false;
    if (result.data == job->bytes) return true;
    if (result.size > queued->capacity) {
        free(job->bytes);
        job->bytes = h5q_alloc(result.size, &worker->err);
        queued->capacity = job->bytes ? result.size : 0;
        if (!job->bytes) return false;
    }
    memcpy(job->bytes, result.data, result.size);
    job->size = result.size;
    return true;
}

static bool filter_jobs(h5q_queue *queue, h5q_error *err) {
    if (!queue->workers) queue->workers = h5q_alloc_zeroed(queue->threads, sizeof *queue->workers, err);
    if (!queue->workers) return false;
    unsigned threads = (unsigned)h5q_min(queue->threads, 1 + queue->bytes / BYTES_WORTH_A_THREAD);
    if (h5q_run_tasks(threads, queue->jobs.count, filter_job, queue)) return true;
    for (unsigned i = 0; i < threads && h5q_ok(err); i++) *err = queue->workers[i].err;
    return false;
}

bool h5q_drain_queue(h5q_queue *queue, h5q_error *err) {
    if (queue->jobs.count == 0) return true;
    bool ok = filter_jobs(queue, err);
    const queued_job *jobs = queue->jobs.items;
    for (size_t i = 0; i < queue->jobs.count; i++) {
        const h5q_chunk_job *job = &jobs[i].job;
        h5q_indexed_chunk *chunk = (h5q_indexed_chunk *)job->chunks->items + job->place;
        chunk->size = job->size;
        chunk->mask = job->mask;
        ok = ok && h5q_spool_append(queue->output, job->bytes, job->size, &chunk->offset, err);
        release_buffer(queue, &jobs[i]);
    }
    queue->jobs.count = 0;
    queue->bytes = 0;
    return ok;
}

/* Chunks take about equally long, so a batch ends best on a multiple of the threads. */
static bool is_full(const h5q_queue *queue) {
    if (queue->jobs.count >= BATCH_JOBS || queue->bytes >= LARGEST_BATCH_BYTES) return true;
    return queue->bytes >= BATCH_BYTES && queue->jobs.count % queue->threads == 0;
}

bool h5q_enqueue_chunk(h5q_queue *queue, const h5q_chunk_job *job, h5q_error *err) {
    queued_job *queued = h5q_vector_push(&queue->jobs, sizeof *queued, err);
    if (!queued) {
        free(job->bytes);
        return false;
    }
    *queued = (queued_job){*job, job->size};
    queue->bytes += job->size;
    bool has_nothing_to_wait_for = queue->jobs.count == 1 && job->pipeline.count == 0;
    return !(has_nothing_to_wait_for || is_full(queue)) || h5q_drain_queue(queue, err);
}

void h5q_free_queue(h5q_queue *queue) {
    const queued_job *jobs = queue->jobs.items;
    for (size_t i = 0; i < queue->jobs.count; i++) free(jobs[i].job.bytes);
    for (unsigned i = 0; queue->workers && i < queue->threads; i++)
        h5q_free_encoder(&queue->workers[i].encoder);
    free_spares(queue);
    free(queue->workers);
    h5q_vector_free(&queue->jobs);
    h5q_vector_free(&queue->spares);
}
