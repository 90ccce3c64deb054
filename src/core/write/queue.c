#include "core/write/queue.h"

#include "core/base/parallel.h"
#include "core/filter/ids.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>

enum {
    USUAL_BYTES = 8 << 20,
    MOST_BYTES = 256 << 20, /* rather than take more, some threads stay idle */
    MOST_JOBS = 4096,
    WORK_WORTH_A_THREAD = 32 << 10
};

typedef enum { WAITING, FILTERING, FILTERED, FAILED } job_state;

typedef struct h5q_queued_job {
    struct h5q_queued_job *newer;
    h5q_chunk_job job;
    job_state state;
    uint8_t *result; /* NULL if the job's bytes are stored as they are */
    size_t result_size;
} queued_job;

/* A thread ends as soon as it finds no job, so a file that is idle has none. */
typedef struct h5q_queue_worker {
    h5q_queue *queue;
    h5q_encoder encoder;
    pthread_t thread;
    bool is_joinable, is_running;
} worker;

/* ---- Buffers ---- */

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

void h5q_return_chunk_buffer(h5q_queue *queue, uint8_t *buffer, size_t size) {
    h5q_error ignored;
    bool is_wanted = size == queue->spare_size && queue->spares.count * size < USUAL_BYTES;
    if (!is_wanted || !h5q_vector_add(&queue->spares, &buffer, sizeof buffer, h5q_clear(&ignored)))
        free(buffer);
}

/* ---- Filtering ---- */

/* The work of a job, as the bytes that could be compressed in that time. */
static uint64_t work_of(const h5q_chunk_job *job) {
    enum { LIGHT_FILTER_SPEED = 32 };
    uint64_t work = 0;
    for (size_t i = 0; i < job->pipeline.count; i++) {
        unsigned id = job->pipeline.filters[i].id;
        work += id == H5Q_FILTER_SHUFFLE || id == H5Q_FILTER_FLETCHER32 ? job->size / LIGHT_FILTER_SPEED
                                                                        : job->size;
    }
    return work;
}

static bool filter(h5q_encoder *encoder, queued_job *queued, h5q_error *err) {
    h5q_chunk_job *job = &queued->job;
    if (job->pipeline.count == 0) return true;
    encoder->may_round = job->may_round;
    h5q_span result =
        h5q_encode(encoder, &job->pipeline, job->type, (h5q_span){job->bytes, job->size}, &job->mask, err);
    if (!result.data || result.data == job->bytes) return result.data;
    queued->result = h5q_alloc(result.size, err);
    queued->result_size = result.size;
    return queued->result && memcpy(queued->result, result.data, result.size);
}

/* Filter the oldest job that no thread has. It is called under the lock, which it drops meanwhile. */
static void filter_next(h5q_queue *queue, h5q_encoder *encoder) {
    queued_job *queued = queue->unclaimed;
    queue->unclaimed = queued->newer;
    queue->unclaimed_work -= work_of(&queued->job);
    queued->state = FILTERING;
    h5q_drop_lock(&queue->lock);
    h5q_error ignored; /* the caller tries a failed job again, and so learns the cause */
    bool is_filtered = filter(encoder, queued, h5q_clear(&ignored));
    h5q_take_lock(&queue->lock);
    queued->state = is_filtered ? FILTERED : FAILED;
    if (queued == queue->oldest) h5q_announce_change(&queue->lock);
}

static void *work(void *argument) {
    worker *self = argument;
    h5q_queue *queue = self->queue;
    h5q_take_lock(&queue->lock);
    while (queue->unclaimed) filter_next(queue, &self->encoder);
    self->is_running = false;
    h5q_drop_lock(&queue->lock);
    return NULL;
}

static void join(worker *w) {
    if (w->is_joinable) pthread_join(w->thread, NULL);
    w->is_joinable = false;
}

/* The thread outlives the call, so it must not take the program's signals. If it cannot start, the caller
 * does its work later. */
static void start(worker *w) {
    join(w);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    w->is_running = true;
    w->is_joinable = pthread_create(&w->thread, NULL, work, w) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (w->is_joinable)
        h5q_move_to_another_core(w->thread);
    else
        w->is_running = false;
}

/* A child of fork() has none of the threads, so their jobs wait again. What they were using is left alone. */
static void forget_parents_threads(h5q_queue *queue) {
    if (queue->fork_count == h5q_fork_count()) return;
    queue->fork_count = h5q_fork_count();
    for (unsigned i = 0; queue->workers && i < queue->threads; i++)
        queue->workers[i] = (worker){.queue = queue};
    for (queued_job *queued = queue->oldest; queued != queue->unclaimed; queued = queued->newer)
        if (queued->state == FILTERING) *queued = (queued_job){queued->newer, queued->job, FAILED, NULL, 0};
}

/* ---- Storing ---- */

static void remove_oldest(h5q_queue *queue) {
    h5q_take_lock(&queue->lock);
    queued_job *oldest = queue->oldest;
    queue->oldest = oldest->newer;
    h5q_drop_lock(&queue->lock);
    queue->count--;
    queue->bytes -= oldest->job.size;
    free(oldest->result);
    free(oldest);
}

bool h5q_store_oldest_chunk(h5q_queue *queue, h5q_error *err) {
    assert(queue->count > 0);
    forget_parents_threads(queue);
    h5q_encoder *own = &queue->workers[0].encoder;
    h5q_take_lock(&queue->lock);
    queued_job *oldest = queue->oldest;
    while (oldest->state < FILTERED) {
        if (queue->unclaimed)
            filter_next(queue, own);
        else
            h5q_await_change(&queue->lock);
    }
    h5q_drop_lock(&queue->lock);
    if (oldest->state == FAILED && !filter(own, oldest, err)) return false;
    oldest->state = FILTERED;
    h5q_span stored = oldest->result ? (h5q_span){oldest->result, oldest->result_size}
                                     : (h5q_span){oldest->job.bytes, oldest->job.size};
    if (!queue->store(queue->context, &oldest->job, stored, err)) return false;
    remove_oldest(queue);
    return true;
}

bool h5q_drain_queue(h5q_queue *queue, h5q_error *err) {
    while (queue->count)
        if (!h5q_store_oldest_chunk(queue, err)) return false;
    return true;
}

/* While the caller filters one job, each other thread needs two to keep busy. */
static bool must_store_oldest(h5q_queue *queue) {
    if (queue->count == 0) return false;
    if (queue->threads == 1 || queue->count >= MOST_JOBS || queue->oldest->job.pipeline.count == 0 ||
        (queue->bytes >= MOST_BYTES && queue->count > 1) ||
        (queue->bytes >= USUAL_BYTES && queue->count >= 2 * (size_t)queue->threads))
        return true;
    h5q_take_lock(&queue->lock);
    bool is_ready = queue->oldest->state >= FILTERED;
    h5q_drop_lock(&queue->lock);
    return is_ready;
}

bool h5q_enqueue_chunk(h5q_queue *queue, const h5q_chunk_job *job, h5q_error *err) {
    forget_parents_threads(queue);
    if (!queue->workers) {
        queue->workers = h5q_alloc_zeroed(queue->threads, sizeof *queue->workers, err);
        if (!queue->workers) return false;
        for (unsigned i = 0; i < queue->threads; i++) queue->workers[i].queue = queue;
    }
    while (must_store_oldest(queue))
        if (!h5q_store_oldest_chunk(queue, err)) return false;
    queued_job *added = h5q_alloc(sizeof *added, err);
    if (!added) return false;
    *added = (queued_job){.job = *job};
    queue->count++;
    queue->bytes += job->size;

    h5q_take_lock(&queue->lock);
    *(queue->oldest ? &queue->newest->newer : &queue->oldest) = added;
    queue->newest = added;
    if (!queue->unclaimed) queue->unclaimed = added;
    queue->unclaimed_work += work_of(job);
    worker *idle = NULL;
    for (unsigned i = 1; !idle && i < queue->threads && queue->unclaimed_work >= WORK_WORTH_A_THREAD; i++)
        if (!queue->workers[i].is_running) idle = &queue->workers[i];
    h5q_drop_lock(&queue->lock);
    if (idle) start(idle);
    return true;
}

/* ---- The queue ---- */

void h5q_init_queue(h5q_queue *queue, unsigned threads, h5q_store_job_fn *store, h5q_drop_job_fn *drop,
                    void *context) {
    *queue = (h5q_queue){.store = store,
                         .drop = drop,
                         .context = context,
                         .threads = (unsigned)h5q_min(threads, H5Q_MAX_THREADS)};
    h5q_init_lock(&queue->lock);
    queue->fork_count = h5q_fork_count();
}

void h5q_cancel_queue(h5q_queue *queue) {
    forget_parents_threads(queue);
    h5q_take_lock(&queue->lock);
    queue->unclaimed = NULL;
    queue->unclaimed_work = 0;
    h5q_drop_lock(&queue->lock);
    for (unsigned i = 0; queue->workers && i < queue->threads; i++) join(&queue->workers[i]);
    while (queue->count) {
        queue->drop(queue->context, &queue->oldest->job);
        remove_oldest(queue);
    }
}

void h5q_free_queue(h5q_queue *queue) {
    if (!queue->store) return;
    h5q_cancel_queue(queue);
    for (unsigned i = 0; queue->workers && i < queue->threads; i++)
        h5q_free_encoder(&queue->workers[i].encoder);
    free_spares(queue);
    free(queue->workers);
    h5q_vector_free(&queue->spares);
    h5q_destroy_lock(&queue->lock);
}
