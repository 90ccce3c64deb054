/* How many requests may be in flight, and when the next may start. Any number of threads share one. */
#ifndef H5Q_CORE_IO_REMOTE_THROTTLE_H
#define H5Q_CORE_IO_REMOTE_THROTTLE_H

#include "core/base/lock.h"
#include "core/io/remote/stopping.h"

#include <stdint.h>

typedef struct {
    h5q_lock lock; /* guards what follows */
    unsigned fork_count, in_flight, allowed, most;
    unsigned since_change; /* requests that have ended since `allowed` changed */
    uint64_t resume_at;    /* as h5q_milliseconds counts */
} h5q_throttle;

/* On a clock that never goes back. */
uint64_t h5q_milliseconds(void);

void h5q_init_throttle(h5q_throttle *throttle, unsigned most);
void h5q_destroy_throttle(h5q_throttle *throttle);

/* Wait until a request may start, or the client is stopped. */
void h5q_begin_request(h5q_throttle *throttle, h5q_stopping *stopping);
void h5q_end_request(h5q_throttle *throttle);
/* End a request that the server found one too many: start none for a while, and then fewer at once. False
 * if such a pause is under way already. */
bool h5q_end_refused_request(h5q_throttle *throttle, uint64_t pause_milliseconds);

#endif
