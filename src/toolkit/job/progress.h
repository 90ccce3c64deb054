/* Telling a job's caller how far it has come, and learning that the caller wants it to stop. */
#ifndef H5Q_TOOLKIT_JOB_PROGRESS_H
#define H5Q_TOOLKIT_JOB_PROGRESS_H

#include "h5quill_toolkit.h"

#include <stdatomic.h>

/* Set the first three fields, and zero the rest. */
typedef struct {
    h5q_progress_fn *tell; /* may be NULL */
    void *context;
    uint64_t total;

    _Atomic uint64_t done;
    atomic_bool is_telling, is_stopped;
} h5q_progress;

/* Add `bytes`, which may be 0, to what is done. Any thread may call this. Once the caller has asked to stop,
 * every call fails with H5Q_STOPPED. */
bool h5q_advance(h5q_progress *progress, uint64_t bytes, h5q_error *err);

#endif
