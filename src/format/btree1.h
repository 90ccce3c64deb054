/* Version 1 B-trees (specification III.A.1), which index old-style groups and chunks.
 * A node is key, child, key, ..., child, key: child i holds what lies between keys i and i + 1. */
#ifndef H5Q_FORMAT_BTREE1_H
#define H5Q_FORMAT_BTREE1_H

#include "base/damage.h"
#include "format/node_cache.h"

typedef enum { H5Q_BTREE1_GROUP, H5Q_BTREE1_CHUNKS } h5q_btree1_kind;

typedef struct {
    const h5q_address_space *space;
    h5q_btree1_kind kind;
    uint64_t root;
    size_t key_size;
} h5q_btree1;

typedef struct {
    unsigned level;
    size_t children, key_size;
    uint64_t left, right; /* the siblings */
    h5q_cursor entries;
} h5q_btree1_node;

/* Load a node into `bytes`. It must be one level below `parent_level`, which is 0 for the root. */
bool h5q_load_btree1_node(const h5q_btree1 *tree, uint64_t address, unsigned parent_level, h5q_buffer *bytes,
                          h5q_btree1_node *node, h5q_error *err);
/* A cursor at key `index`, which the address of child `index` follows. */
h5q_cursor h5q_btree1_entry(const h5q_btree1_node *node, size_t index);
uint64_t h5q_btree1_child(const h5q_btree1_node *node, size_t index);

typedef struct {
    bool (*visit)(void *context, h5q_cursor *key, uint64_t child);
    void *context;
    h5q_damage *damage;
    bool is_strict; /* also compare each node's outer keys and sibling with its parent */
} h5q_btree1_visitor;

/* Visit each leaf entry in order, stepping over faults. */
bool h5q_walk_btree1(const h5q_btree1 *tree, const h5q_btree1_visitor *visitor, h5q_error *err);

#endif
