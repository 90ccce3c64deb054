/* Whole chunks on their way into the file. They are filtered a batch at a time on all threads, and stored in
 * the order in which they came, so that neither the threads nor the size of a batch changes the file. */
#ifndef H5Q_CORE_WRITE_QUEUE_H
#define H5Q_CORE_WRITE_QUEUE_H

#include "core/filter/encode.h"
#include "core/write/spool.h"

typedef struct {
    h5q_pipeline pipeline; /* what is still to be applied */
    const h5q_type *type;  /* of the elements, if anything is */
    uint8_t *bytes;        /* from h5q_chunk_buffer */
    size_t size;
    uint32_t mask;
    h5q_vector *chunks; /* of h5q_indexed_chunk: the one at `place` learns where the bytes went */
    size_t place;
} h5q_chunk_job;

/* Set the first two fields, and zero the rest. */
typedef struct {
    h5q_spool *output;
    unsigned threads;

    h5q_vector jobs;
    uint64_t bytes;
    struct h5q_queue_worker *workers;

    h5q_vector spares; /* buffers of `spare_size` bytes, which save the system from mapping new pages */
    size_t spare_size;
} h5q_queue;

/* Release it with free(), unless it goes into the queue. */
uint8_t *h5q_chunk_buffer(h5q_queue *queue, size_t size, h5q_error *err);

/* The queue owns the job's bytes even if this fails. */
bool h5q_enqueue_chunk(h5q_queue *queue, const h5q_chunk_job *job, h5q_error *err);
/* Store all that is waiting. It must precede any other addition to the output. */
bool h5q_drain_queue(h5q_queue *queue, h5q_error *err);
void h5q_free_queue(h5q_queue *queue);

#endif
