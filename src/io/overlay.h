/* A source with some ranges replaced by bytes from elsewhere in the same source. */
#ifndef H5Q_IO_OVERLAY_H
#define H5Q_IO_OVERLAY_H

#include "base/memory.h"
#include "io/source.h"

typedef struct {
    uint64_t offset, size;
    uint64_t stored_at; /* where the replacement bytes are */
} h5q_patch;

/* Takes `inner` and the vector of h5q_patch on success. Patches must lie within `inner`. */
h5q_source *h5q_overlay_source(h5q_source *inner, h5q_vector patches, h5q_error *err);

#endif
