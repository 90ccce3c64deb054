/* Version 1 B-trees (specification III.A.1), which index old-style groups and chunks. A node is:
 *
 *     "TREE", kind (1), level (1), number of children (2), left sibling (O), right sibling (O),
 *     key, child (O), key, ..., child (O), key
 *
 * O and L, here and in the other layouts, are the superblock's sizes of offsets and lengths. Child i holds
 * what lies between keys i and i + 1. A node has room for 2K children, where the superblock gives K. */
#ifndef H5Q_CORE_FORMAT_BTREE1_H
#define H5Q_CORE_FORMAT_BTREE1_H

#include "core/format/address_space.h"

#define H5Q_BTREE1_SIGNATURE "TREE"
enum { H5Q_BTREE1_FIXED_SIZE = 8 }; /* the fields before the siblings */

typedef enum { H5Q_BTREE1_GROUP, H5Q_BTREE1_CHUNKS } h5q_btree1_kind;

typedef struct {
    const h5q_address_space *space;
    h5q_btree1_kind kind;
    uint64_t root;
    size_t key_size;
} h5q_btree1;

typedef struct {
    uint64_t address;
    unsigned level;
    size_t children, key_size;
    uint64_t left, right; /* the siblings */
    h5q_cursor entries;
} h5q_btree1_node;

/* A key of a chunk is its stored size (4), its filter mask (4), the coordinates of its first element (8 each)
 * and a byte offset within that element (8), which is zero unless the key only closes a node. */
static inline size_t h5q_chunk_key_size(unsigned rank) {
    return 2 * sizeof(uint32_t) + (rank + 1) * sizeof(uint64_t);
}

/* `start` receives the coordinates, and then the byte offset. */
static inline void h5q_decode_chunk_key(h5q_cursor *c, unsigned rank, uint64_t *size, uint32_t *mask,
                                        uint64_t *start) {
    *size = h5q_u32(c);
    *mask = h5q_u32(c);
    for (unsigned d = 0; d <= rank; d++) start[d] = h5q_u64(c);
}

/* Where a node holds the address of its left or right sibling. */
static inline uint64_t h5q_btree1_sibling_field(uint64_t node, unsigned offset_size, bool is_right) {
    return node + H5Q_BTREE1_FIXED_SIZE + (is_right ? offset_size : 0);
}

/* The room that the file sets aside for each node. */
uint64_t h5q_btree1_node_size(const h5q_btree1 *tree);

/* Load a node into `bytes`. It must be one level below `parent_level`, which is 0 for the root. */
bool h5q_load_btree1_node(const h5q_btree1 *tree, uint64_t address, unsigned parent_level, h5q_buffer *bytes,
                          h5q_btree1_node *node, h5q_error *err);
/* A cursor at key `index`, which the address of child `index` follows. */
h5q_cursor h5q_btree1_entry(const h5q_btree1_node *node, size_t index);
uint64_t h5q_btree1_child(const h5q_btree1_node *node, size_t index);

/* Prefetch all that lies below `top`, one level at a time. That includes the first `item_size` bytes of
 * each thing that the leaves point at. */
void h5q_prefetch_btree1(const h5q_btree1 *tree, const h5q_btree1_node *top, uint64_t item_size);

/* Follows a walk that meets the leaves from left to right. Zero it first. */
typedef struct {
    h5q_btree1_node previous;
    bool has_previous, has_warned;
} h5q_btree1_leaves;

/* Warn unless this leaf and the one before it name each other as siblings. No reader needs them to. */
void h5q_check_btree1_siblings(const h5q_btree1 *tree, h5q_btree1_leaves *leaves,
                               const h5q_btree1_node *leaf);

#endif
