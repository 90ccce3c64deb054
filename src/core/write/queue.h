/* Whole chunks on their way into a file. Other threads filter them behind the caller, who joins in when it
 * must wait. Only the caller stores them, and in the order in which they came, so the threads never change
 * the file. */
#ifndef H5Q_CORE_WRITE_QUEUE_H
#define H5Q_CORE_WRITE_QUEUE_H

#include "core/base/lock.h"
#include "core/filter/encode.h"

/* All that it points at must stay as it is until the job is stored or dropped. */
typedef struct {
    h5q_pipeline pipeline; /* what is still to be applied */
    const h5q_type *type;  /* of the elements, if anything is */
    uint8_t *bytes;
    size_t size;
    uint32_t mask;
    bool may_round; /* as h5q_encoder has it */
    void *owner;    /* this and `place` are the caller's */
    size_t place;
} h5q_chunk_job;

/* Store a job's filtered bytes. After a failure the job stays the oldest in the queue. */
typedef bool h5q_store_job_fn(void *context, const h5q_chunk_job *job, h5q_span stored, h5q_error *err);
typedef void h5q_drop_job_fn(void *context, const h5q_chunk_job *job);

/* For one caller at a time. */
typedef struct {
    h5q_store_job_fn *store;
    h5q_drop_job_fn *drop;
    void *context;
    unsigned threads, fork_count;
    size_t count; /* of the jobs */
    uint64_t bytes;
    struct h5q_queue_worker *workers; /* the caller is the first; NULL until there is a job */

    h5q_lock lock; /* guards what follows, and the states of jobs and workers */
    struct h5q_queued_job *oldest, *newest, *unclaimed;
    uint64_t unclaimed_work;

    h5q_vector spares; /* buffers of `spare_size` bytes, which save the system from mapping new pages */
    size_t spare_size;
} h5q_queue;

void h5q_init_queue(h5q_queue *queue, unsigned threads, h5q_store_job_fn *store, h5q_drop_job_fn *drop,
                    void *context);
/* Accepts a queue that is all zeros. */
void h5q_free_queue(h5q_queue *queue);

/* Release it with free(), or return it. */
uint8_t *h5q_chunk_buffer(h5q_queue *queue, size_t size, h5q_error *err);
void h5q_return_chunk_buffer(h5q_queue *queue, uint8_t *buffer, size_t size);

/* Store the jobs that are ready, wait until there is room, and add this one. On failure it is not added. */
bool h5q_enqueue_chunk(h5q_queue *queue, const h5q_chunk_job *job, h5q_error *err);
/* There must be one. */
bool h5q_store_oldest_chunk(h5q_queue *queue, h5q_error *err);
/* Store all jobs. */
bool h5q_drain_queue(h5q_queue *queue, h5q_error *err);
/* Drop all jobs. */
void h5q_cancel_queue(h5q_queue *queue);

#endif
