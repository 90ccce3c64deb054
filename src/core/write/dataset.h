/* How a new dataset stores its values, and where the values that have come so far are. */
#ifndef H5Q_CORE_WRITE_DATASET_H
#define H5Q_CORE_WRITE_DATASET_H

#include "core/write/coverage.h"
#include "core/write/writer.h"

struct h5q_pending_dataset {
    const h5q_declared_type *type;
    h5q_shape shape; /* these three are as in h5q_declared_dataset */
    h5q_storage storage;
    h5q_span mappings;

    /* Compact or contiguous. */
    h5q_spool *spool;
    uint64_t offset; /* in the spool, or H5Q_NO_ADDRESS before any value */
    uint64_t set;    /* the elements before this one hold a value or the fill value */
    h5q_coverage given;

    /* Chunked. */
    uint64_t chunk_elements;
    h5q_vector chunks;            /* of h5q_indexed_chunk, by ordinal as long as `places` is empty */
    h5q_map places;               /* from an ordinal to its place in `chunks` + 1 */
    uint64_t index;               /* the address of the chunk index */
    bool has_encoders;            /* the required filters are known to have them */
    bool has_other_filter_values; /* than the caller gave */
};

h5q_pending_dataset *h5q_add_pending_dataset(h5q_writer *writer, const h5q_new_object *object,
                                             const h5q_declared_type *type, h5q_error *err);

/* The kind of index that a chunked dataset gets. */
h5q_index_kind h5q_index_kind_of(const h5q_writer *writer, const h5q_pending_dataset *dataset);

/* Set `count` elements to the fill value. */
void h5q_fill_elements(const h5q_pending_dataset *dataset, uint8_t *elements, size_t count);

#endif
