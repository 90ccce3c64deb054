/* A store with some ranges replaced by bytes from elsewhere. */
#ifndef H5Q_CORE_IO_OVERLAY_H
#define H5Q_CORE_IO_OVERLAY_H

#include "core/base/memory.h"
#include "core/io/store.h"

typedef struct {
    uint64_t offset, size;
    uint64_t stored_at; /* where the replacement bytes are */
} h5q_patch;

/* Both take their stores and the vector of h5q_patch on success. */

/* The patches are stored in `inner` itself. */
h5q_store *h5q_overlay_store(h5q_store *inner, h5q_vector patches, h5q_error *err);

/* The patches are stored in `patch_bytes`. The result has `size` bytes, which are zero where neither a patch
 * nor `inner` has any. */
h5q_store *h5q_revised_store(h5q_store *inner, h5q_store *patch_bytes, h5q_vector patches, uint64_t size,
                             h5q_error *err);

#endif
