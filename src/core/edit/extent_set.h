/* A set of addresses, kept as its longest extents. It is a treap, so each call takes logarithmic time. */
#ifndef H5Q_CORE_EDIT_EXTENT_SET_H
#define H5Q_CORE_EDIT_EXTENT_SET_H

#include "core/io/store.h"

/* Zero before first use. The offsets of its extents are addresses. */
typedef struct {
    struct h5q_extent_node *root;
    uint64_t bytes, count;
} h5q_extent_set;

static inline uint64_t h5q_extent_end(h5q_extent extent) {
    return extent.offset + extent.size;
}

/* These two return false for want of memory. The set then lacks some addresses that it should have, and never
 * has one that it should not. */
bool h5q_add_to_set(h5q_extent_set *set, h5q_extent extent);
bool h5q_remove_from_set(h5q_extent_set *set, h5q_extent extent);

/* The first extent that ends after `address` and has at least `size` bytes. Its size is 0 if there is none.
 */
h5q_extent h5q_next_in_set(const h5q_extent_set *set, uint64_t address, uint64_t size);
/* Its size is 0 if the set is empty. */
h5q_extent h5q_last_in_set(const h5q_extent_set *set);

static inline bool h5q_set_meets(const h5q_extent_set *set, h5q_extent extent) {
    h5q_extent next = h5q_next_in_set(set, extent.offset, 1);
    return next.size && next.offset < h5q_extent_end(extent);
}

/* Add all of `from` to `to`, as far as there is memory, and leave `from` empty. */
void h5q_merge_sets(h5q_extent_set *to, h5q_extent_set *from);
void h5q_clear_set(h5q_extent_set *set);

#endif
