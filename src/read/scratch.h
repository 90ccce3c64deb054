/* What one thread keeps from one read of an array to the next. */
#ifndef H5Q_READ_SCRATCH_H
#define H5Q_READ_SCRATCH_H

#include "filter/pipeline.h"
#include "format/index/index.h"

/* Zero before first use. */
typedef struct h5q_scratch {
    h5q_index *index;
    h5q_buffer stored;
    h5q_decoder decoder;
    h5q_span chunk; /* the last one decoded, in `stored` or in `decoder`; NULL if there is none */
    uint64_t chunk_address;
} h5q_scratch;

/* Drop what belongs to one array, and keep the buffers for the next. */
void h5q_reset_scratch(h5q_scratch *scratch, unsigned count);
void h5q_free_scratch(h5q_scratch *scratch, unsigned count);

#endif
