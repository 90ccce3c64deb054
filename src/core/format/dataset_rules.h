/* Rules that tie a dataset's messages together. The bytes can break them, but libhdf5 never does, and it
 * refuses or misreads a dataset that does. The writers refuse such a dataset, and h5q_verify reports it. */
#ifndef H5Q_CORE_FORMAT_DATASET_RULES_H
#define H5Q_CORE_FORMAT_DATASET_RULES_H

#include "h5quill.h"

/* Whether storage of this kind lets a dataset grow. */
static inline bool h5q_storage_can_grow(const h5q_storage *storage) {
    return storage->layout == H5Q_CHUNKED || storage->layout == H5Q_VIRTUAL || storage->external_count;
}

static inline bool h5q_is_unlimited(h5q_range range) {
    return range.count == H5Q_UNLIMITED || range.block == H5Q_UNLIMITED;
}

/* Whether the name of a virtual source has %b in it, which stands for the number of a block. */
bool h5q_is_numbered_name(const char *name);

/* Each says which rule is broken, or returns NULL. The shape has its `max_dims` and `elements`. */
const char *h5q_shape_problem(const h5q_shape *shape);
const char *h5q_storage_problem(const h5q_shape *shape, const h5q_storage *storage);

#endif
