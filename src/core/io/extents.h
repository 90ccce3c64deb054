/* Sets of a file's bytes, kept as vectors of h5q_extent. They hold offsets in the file, not addresses. */
#ifndef H5Q_CORE_IO_EXTENTS_H
#define H5Q_CORE_IO_EXTENTS_H

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/io/store.h"

static inline uint64_t h5q_extent_end(h5q_extent extent) {
    return h5q_add(extent.offset, extent.size);
}

static inline h5q_extent h5q_extent_at(const h5q_vector *extents, size_t index) {
    return ((const h5q_extent *)extents->items)[index];
}

/* The same bytes may be included any number of times, since a long vector is merged before it grows. */
void h5q_include_extent(h5q_vector *extents, h5q_extent extent, h5q_error *err);

/* Sort the extents, and join those that meet or overlap. The calls below need merged extents. */
void h5q_merge_extents(h5q_vector *extents);

/* The index of the first extent that ends after `offset`, or else the number of extents. */
size_t h5q_first_extent_after(const h5q_vector *extents, uint64_t offset);

/* Whether `extent` shares a byte with one of the extents. */
bool h5q_overlaps_any(const h5q_vector *extents, h5q_extent extent);

#endif
