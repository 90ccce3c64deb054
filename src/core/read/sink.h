/* Where a read puts its elements, and its record of those that it could not get. */
#ifndef H5Q_CORE_READ_SINK_H
#define H5Q_CORE_READ_SINK_H

#include "core/type/losses.h"

#include <pthread.h>
#include <stdatomic.h>

/* The caller's way to stop a long read. Only the thread `caller` asks it. */
typedef struct {
    bool (*proceed)(void *context);
    void *context;
    pthread_t caller;
    uint64_t work;        /* bytes since the clock was last read */
    uint64_t quiet_until; /* in milliseconds */
} h5q_interrupt;

typedef struct {
    const h5q_type *type;
    uint8_t *data;
    uint64_t elements;
    uint64_t blank_bytes;     /* those at the start of `data` that were zeros when it was aimed */
    bool salvages;            /* if not, the first loss is a failure */
    bool flags_unwritten;     /* whether it keeps `unwritten` */
    h5q_interrupt *interrupt; /* or NULL */
    atomic_bool clamped;      /* a conversion met a value out of range */

    pthread_mutex_t lock; /* guards what follows */
    uint8_t *lost;        /* a flag for each element; NULL while none is lost */
    uint8_t *unwritten;   /* the same, for the elements that are fill */
    h5q_losses losses;
    h5q_error failure; /* why the whole read ended */
} h5q_sink;

void h5q_init_sink(h5q_sink *sink, const h5q_type *type, bool salvages);
/* Start on new elements, forgetting the flags and losses so far. */
void h5q_aim_sink(h5q_sink *sink, uint8_t *data, uint64_t elements);
/* The same, in a buffer that only this sink writes to, which gets room for `room` elements. On failure, see
 * `failure`. */
bool h5q_aim_sink_at_buffer(h5q_sink *sink, const h5q_storage *storage, h5q_buffer *buffer, uint64_t room,
                            uint64_t elements);
void h5q_free_sink(h5q_sink *sink);

/* Returns false. */
bool h5q_fail_sink(h5q_sink *sink, const h5q_error *cause);

/* These return false or NULL if the read must end. */
bool h5q_mark_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause);
/* The same for those of the elements that are not lost already. No other thread may be marking them. */
bool h5q_mark_rest_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause);
uint8_t *h5q_unwritten_flags(h5q_sink *sink);
/* Count `work` bytes as read, and now and then ask the interrupt. */
bool h5q_may_proceed(h5q_sink *sink, uint64_t work);

#endif
