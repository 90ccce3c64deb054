#include "core/base/parallel.h"

#include "core/base/checked.h"
#include "core/base/muting.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    pthread_t thread;
    void (*body)(void *);
    void *shared;
    bool mutes_warnings, has_warned;
} helper;

static void *help(void *argument) {
    helper *self = argument;
    if (self->mutes_warnings) h5q_mute_warnings(&self->has_warned);
    self->body(self->shared);
    return NULL;
}

static void run_on_threads(unsigned threads, void (*body)(void *), void *shared) {
    bool *muted = h5q_muted_warning_flag();
    helper helpers[H5Q_MAX_THREADS];
    unsigned started = 0;
    for (; started + 1 < threads; started++) {
        helper *next = &helpers[started];
        *next = (helper){.body = body, .shared = shared, .mutes_warnings = muted != NULL};
        if (pthread_create(&next->thread, NULL, help, next) != 0) break;
        h5q_move_to_another_core(next->thread);
    }
    body(shared);
    for (unsigned i = 0; i < started; i++) {
        pthread_join(helpers[i].thread, NULL);
        if (muted && helpers[i].has_warned) *muted = true;
    }
}

static unsigned threads_for(unsigned threads, uint64_t count) {
    return (unsigned)h5q_min(h5q_min(threads, H5Q_MAX_THREADS), count);
}

typedef struct {
    h5q_task_fn *work;
    void *context;
    uint64_t count;
    atomic_uint_fast64_t next_task;
    atomic_uint next_slot;
    atomic_bool cancelled;
} task_queue;

static void drain_queue(void *shared) {
    task_queue *queue = shared;
    unsigned slot = queue->next_slot++;
    for (uint64_t task; !queue->cancelled && (task = queue->next_task++) < queue->count;)
        if (!queue->work(queue->context, task, slot)) queue->cancelled = true;
}

bool h5q_run_tasks(unsigned threads, uint64_t count, h5q_task_fn *work, void *context) {
    task_queue queue = {.work = work, .context = context, .count = count};
    run_on_threads(threads_for(threads, count), drain_queue, &queue);
    return !queue.cancelled;
}

typedef struct {
    h5q_task_fn *work, *finish;
    void *context;
    unsigned slots;
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t slot_freed;
    uint64_t end, started, finished;
    bool finishing, cancelled;
    bool worked[2 * H5Q_MAX_THREADS];
} task_ring;

/* Tasks before `end` still finish, so that a failure leaves the same output for any number of threads. */
static void cancel_from(task_ring *ring, uint64_t end) {
    ring->end = h5q_min(ring->end, end);
    ring->cancelled = true;
    pthread_cond_broadcast(&ring->slot_freed);
}

/* Whichever thread completes the oldest task finishes all that are ready, so none waits for its turn. */
static void finish_ready_tasks(task_ring *ring) {
    if (ring->finishing) return;
    ring->finishing = true;
    while (ring->finished < ring->end && ring->worked[ring->finished % ring->slots]) {
        uint64_t task = ring->finished;
        pthread_mutex_unlock(&ring->lock);
        bool go_on = ring->finish(ring->context, task, (unsigned)(task % ring->slots));
        pthread_mutex_lock(&ring->lock);
        ring->worked[task % ring->slots] = false;
        ring->finished++;
        if (!go_on) cancel_from(ring, task);
        pthread_cond_broadcast(&ring->slot_freed);
    }
    ring->finishing = false;
}

static void turn_ring(void *shared) {
    task_ring *ring = shared;
    pthread_mutex_lock(&ring->lock);
    while (ring->started < ring->end) {
        if (ring->started - ring->finished == ring->slots) {
            pthread_cond_wait(&ring->slot_freed, &ring->lock);
            continue;
        }
        uint64_t task = ring->started++;
        pthread_mutex_unlock(&ring->lock);
        bool go_on = ring->work(ring->context, task, (unsigned)(task % ring->slots));
        pthread_mutex_lock(&ring->lock);
        ring->worked[task % ring->slots] = true;
        if (!go_on) cancel_from(ring, task);
        finish_ready_tasks(ring);
    }
    pthread_mutex_unlock(&ring->lock);
}

bool h5q_run_ordered(unsigned threads, uint64_t count, h5q_task_fn *work, h5q_task_fn *finish,
                     void *context) {
    threads = threads_for(threads, count);
    if (threads <= 1) {
        for (uint64_t task = 0; task < count; task++)
            if (!work(context, task, 0) || !finish(context, task, 0)) return false;
        return true;
    }
    task_ring ring = {.work = work,
                      .finish = finish,
                      .context = context,
                      .slots = 2 * threads,
                      .end = count,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .slot_freed = PTHREAD_COND_INITIALIZER};
    run_on_threads(threads, turn_ring, &ring);
    pthread_cond_destroy(&ring.slot_freed);
    pthread_mutex_destroy(&ring.lock);
    return !ring.cancelled;
}
