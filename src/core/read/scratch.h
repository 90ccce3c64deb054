/* What one thread keeps from one request to the next. */
#ifndef H5Q_CORE_READ_SCRATCH_H
#define H5Q_CORE_READ_SCRATCH_H

#include "core/filter/pipeline.h"
#include "core/read/array.h"

/* Zero before first use. */
typedef struct h5q_scratch {
    const h5q_array *array; /* that the index is taken from */
    h5q_index *index;
    bool index_failed; /* it counts its failures towards a limit, so no later read gets it */
    h5q_buffer stored;
    h5q_decoder decoder;
    h5q_span chunk; /* the last one decoded, in `stored` or in `decoder`; NULL if there is none */
    uint64_t chunk_address;
    bool has_read, owes_check; /* in this box; see h5q_read_values_at */
    struct h5q_latest *latest; /* NULL unless the file is live; see follow.h */
} h5q_scratch;

/* The array's index, which the scratch holds until it is reset. */
h5q_index *h5q_scratch_index(h5q_scratch *scratch, const h5q_array *array, h5q_error *err);
/* Look up a chunk by its cell: its coordinates on the grid of chunks. */
bool h5q_look_up_chunk(h5q_scratch *scratch, const h5q_array *array, const uint64_t *cell,
                       h5q_chunk_record *record, h5q_error *err);

/* Give back what belongs to one array, which must still be open, and keep the buffers for the next. */
void h5q_reset_scratch(h5q_scratch *scratch, unsigned count);
void h5q_free_scratch(h5q_scratch *scratch, unsigned count);

#endif
