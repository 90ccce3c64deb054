/* The metadata cache image: copies of structures that may be missing from their own addresses. */
#ifndef H5Q_CORE_FORMAT_CACHE_IMAGE_H
#define H5Q_CORE_FORMAT_CACHE_IMAGE_H

#include "core/format/address_space.h"

/* Add an h5q_patch for each structure in the image that `message` points at. */
bool h5q_read_cache_image(const h5q_address_space *space, h5q_cursor *message, h5q_vector *patches);
/* Lay the image that `message` points at over space->store. */
bool h5q_apply_cache_image(h5q_address_space *space, h5q_cursor *message);
/* Only load and decode it. */
bool h5q_verify_cache_image(const h5q_address_space *space, h5q_cursor *message);

#endif
