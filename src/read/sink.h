/* Where a read puts its elements, and its record of those that it could not get. */
#ifndef H5Q_READ_SINK_H
#define H5Q_READ_SINK_H

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    uint64_t first, last, count; /* elements of the sink */
    h5q_error cause;
} h5q_gap;

typedef struct {
    const h5q_type *type;
    uint8_t *data;
    uint64_t elements;
    bool salvages;                            /* if not, the first loss is a failure */
    const char *source_file, *source_dataset; /* the virtual source that is being read, or NULL */
    atomic_bool clamped;                      /* a conversion met a value out of range */

    pthread_mutex_t lock; /* guards what follows */
    uint8_t *lost;        /* a flag for each element; NULL while none is lost */
    h5q_vector gaps;
    h5q_error failure; /* why the whole read ended */
} h5q_sink;

void h5q_init_sink(h5q_sink *sink, const h5q_type *type, bool salvages);
/* Start on new elements, forgetting the losses so far. */
void h5q_aim_sink(h5q_sink *sink, uint8_t *data, uint64_t elements);
void h5q_free_sink(h5q_sink *sink);

/* False if the read must end. */
bool h5q_mark_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause);
/* Returns false. */
bool h5q_fail_sink(h5q_sink *sink, const h5q_error *cause);

/* Put the gaps in the order of their elements, whichever thread found them. */
void h5q_sort_gaps(h5q_sink *sink);
bool h5q_same_cause(const h5q_error *a, const h5q_error *b);

#endif
