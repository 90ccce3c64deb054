/* Whether a client has been told to end its requests. Every wait for a server looks several times a second.
 */
#ifndef H5Q_CORE_IO_REMOTE_STOPPING_H
#define H5Q_CORE_IO_REMOTE_STOPPING_H

#include "core/base/checked.h"
#include "core/base/pause.h"

#include <stdatomic.h>

enum { H5Q_STOP_POLL_MS = 100 };

/* A client goes on only while it has seen all the stops of the process. A signal handler can thus stop every
 * client without a list of them. */
extern atomic_uint h5q_stops_of_all;

typedef struct {
    atomic_uint stops_seen;
} h5q_stopping;

static inline bool h5q_is_stopped(h5q_stopping *stopping) {
    return stopping->stops_seen != h5q_stops_of_all;
}

static inline void h5q_pause_unless_stopped(h5q_stopping *stopping, uint64_t milliseconds) {
    for (uint64_t done = 0; done < milliseconds && !h5q_is_stopped(stopping); done += H5Q_STOP_POLL_MS)
        h5q_pause((long)h5q_min(milliseconds - done, H5Q_STOP_POLL_MS));
}

#endif
