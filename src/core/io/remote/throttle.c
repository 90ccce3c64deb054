#include "core/io/remote/throttle.h"

#include "core/base/checked.h"

#include <assert.h>

/* After this many requests that were not refused, one more may be in flight. */
enum { REQUESTS_PER_STEP = 32 };

uint64_t h5q_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void h5q_init_throttle(h5q_throttle *throttle, unsigned most) {
    *throttle = (h5q_throttle){.fork_count = h5q_fork_count(), .allowed = most, .most = most};
    h5q_init_lock(&throttle->lock);
}

void h5q_destroy_throttle(h5q_throttle *throttle) {
    h5q_destroy_lock(&throttle->lock);
}

void h5q_begin_request(h5q_throttle *throttle, h5q_stopping *stopping) {
    h5q_take_lock(&throttle->lock);
    if (throttle->fork_count != h5q_fork_count()) {
        throttle->fork_count = h5q_fork_count();
        throttle->in_flight = 0;
    }
    for (;;) {
        while (throttle->in_flight >= throttle->allowed) h5q_await_change(&throttle->lock);
        uint64_t now = h5q_milliseconds(), resume_at = throttle->resume_at;
        if (now >= resume_at || h5q_is_stopped(stopping)) break;
        h5q_drop_lock(&throttle->lock);
        h5q_pause_unless_stopped(stopping, resume_at - now);
        h5q_take_lock(&throttle->lock);
    }
    throttle->in_flight++;
    h5q_drop_lock(&throttle->lock);
}

static void leave(h5q_throttle *throttle) {
    assert(throttle->in_flight);
    throttle->in_flight--;
    h5q_announce_change(&throttle->lock);
    h5q_drop_lock(&throttle->lock);
}

void h5q_end_request(h5q_throttle *throttle) {
    h5q_take_lock(&throttle->lock);
    if (throttle->allowed < throttle->most && ++throttle->since_change == REQUESTS_PER_STEP) {
        throttle->allowed++;
        throttle->since_change = 0;
    }
    leave(throttle);
}

bool h5q_end_refused_request(h5q_throttle *throttle, uint64_t pause_milliseconds) {
    h5q_take_lock(&throttle->lock);
    uint64_t now = h5q_milliseconds();
    bool is_first = now >= throttle->resume_at;
    if (is_first)
        throttle->allowed = (unsigned)h5q_max(h5q_min(throttle->allowed, throttle->in_flight) / 2, 1);
    throttle->since_change = 0;
    throttle->resume_at = h5q_max(throttle->resume_at, now + pause_milliseconds);
    leave(throttle);
    return is_first;
}
