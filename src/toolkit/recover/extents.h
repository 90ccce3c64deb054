/* Stretches of a file. They are kept in vectors of h5q_extent, by offset rather than by address. */
#ifndef H5Q_TOOLKIT_RECOVER_EXTENTS_H
#define H5Q_TOOLKIT_RECOVER_EXTENTS_H

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/io/store.h"

static inline uint64_t end_of(h5q_extent extent) {
    return h5q_add(extent.offset, extent.size);
}

static inline h5q_extent extent_at(const h5q_vector *extents, size_t index) {
    return ((const h5q_extent *)extents->items)[index];
}

void add_extent(h5q_vector *extents, h5q_extent extent);

/* Add where the file keeps a dataset's values, as far as that is known. Neighbouring chunks make one. */
void add_storage_extents(h5q_vector *extents, const h5q_object *dataset);

/* The same for the dataset at `address`, if it opens. */
void add_extents_of(h5q_vector *extents, h5q_file *file, uint64_t address);

/* Sort them, and join those that meet or overlap. */
void merge_extents(h5q_vector *extents);

/* The index of the first of the merged extents that ends after `offset`, or else their count. */
size_t first_extent_after(const h5q_vector *extents, uint64_t offset);

/* Whether `extent` shares a byte with one of the merged extents. */
bool overlaps_any(const h5q_vector *extents, h5q_extent extent);

#endif
