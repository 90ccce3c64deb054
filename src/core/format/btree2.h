/* Version 2 B-trees (specification III.A.2): sorted records of one size.
 *
 *     header   "BTHD", version (1), kind (1), node size (4), record size (2), depth (2), split percent (1),
 *              merge percent (1), root (O), records in the root (2), records in the tree (L), checksum (4)
 *     leaf     "BTLF", version (1), kind (1), records, checksum (4)
 *     inner    "BTIN", version (1), kind (1), records, one more pointer than records, checksum (4)
 *     pointer  child (O), records in the child, records in and below the child unless that is a leaf
 *
 * The counts in a pointer are as wide as their greatest possible values need. */
#ifndef H5Q_CORE_FORMAT_BTREE2_H
#define H5Q_CORE_FORMAT_BTREE2_H

#include "core/base/damage.h"
#include "core/format/node_cache.h"

#define H5Q_BTREE2_HEADER_SIGNATURE "BTHD"
#define H5Q_BTREE2_INNER_SIGNATURE "BTIN"
#define H5Q_BTREE2_LEAF_SIGNATURE "BTLF"
enum {
    H5Q_BTREE2_VERSION = 0,
    H5Q_BTREE2_LARGEST_HEADER = 22 + 2 * H5Q_WIDEST_FIELD,
    H5Q_BTREE2_NODE_OVERHEAD = 10, /* signature, version, kind and checksum */
    /* Shallower than the node cache is large, so that a search keeps its whole path loaded. */
    H5Q_BTREE2_MAX_DEPTH = H5Q_CACHED_NODES - 1
};

typedef enum {
    H5Q_BTREE2_HUGE = 1,
    H5Q_BTREE2_HUGE_FILTERED = 2,
    H5Q_BTREE2_HUGE_DIRECT = 3,
    H5Q_BTREE2_HUGE_DIRECT_FILTERED = 4,
    H5Q_BTREE2_LINK_NAMES = 5,
    H5Q_BTREE2_LINK_ORDER = 6,
    H5Q_BTREE2_SHARED = 7,
    H5Q_BTREE2_ATTRIBUTE_NAMES = 8,
    H5Q_BTREE2_ATTRIBUTE_ORDER = 9,
    H5Q_BTREE2_CHUNKS = 10,
    H5Q_BTREE2_CHUNKS_FILTERED = 11
} h5q_btree2_kind;

/* libhdf5's choices for new trees. Its largest nodes are those of chunk indexes. */
enum { H5Q_SPLIT_PERCENT = 100, H5Q_MERGE_PERCENT = 40, H5Q_LARGEST_NEW_NODE = 2048 };

typedef struct {
    const h5q_address_space *space;
    uint64_t address;
    h5q_btree2_kind kind;
    size_t node_size, record_size;
    unsigned depth, offset_size, count_width, split_percent, merge_percent;
    uint64_t root, root_records, total_records;
    struct {
        uint64_t capacity;    /* records in one node */
        uint64_t most_under;  /* records in and below a full node */
        unsigned total_width; /* of the field in which a parent counts all records under such a node */
    } levels[H5Q_BTREE2_MAX_DEPTH + 1];
} h5q_btree2;

bool h5q_open_btree2(const h5q_address_space *space, uint64_t address, h5q_btree2_kind kind, h5q_btree2 *tree,
                     h5q_error *err);

/* Work out `count_width` and the `levels` down to the tree's depth. False if its nodes are too small. */
bool h5q_size_btree2_levels(h5q_btree2 *tree);

typedef struct {
    uint64_t address;
    uint64_t records, total_records; /* in the node, and in its whole subtree */
    unsigned depth;
} h5q_btree2_pointer;

static inline h5q_btree2_pointer h5q_btree2_root(const h5q_btree2 *tree) {
    return (h5q_btree2_pointer){tree->root, tree->root_records, tree->total_records, tree->depth};
}

/* Load a node into `bytes`, and leave `node` at its first record. */
bool h5q_load_btree2_node(const h5q_btree2 *tree, h5q_btree2_pointer at, h5q_buffer *bytes, h5q_cursor *node,
                          h5q_error *err);
h5q_btree2_pointer h5q_btree2_child(const h5q_btree2 *tree, h5q_cursor node, h5q_btree2_pointer parent,
                                    size_t index);

/* Negative, zero or positive as the record is before, at or after the key. */
typedef int h5q_btree2_compare_fn(const void *key, h5q_cursor record);
typedef bool h5q_btree2_visit_fn(void *context, h5q_cursor *record);

/* Set `record` to the one that equals `key`. False if there is none, or on failure. */
bool h5q_search_btree2(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                       const void *key, h5q_cursor *record, h5q_error *err);
/* The node that such a search reads after `step` others, which this reads. False if it ends sooner. */
bool h5q_plan_btree2_search(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                            const void *key, unsigned step, h5q_extent *node, h5q_error *err);

typedef struct {
    h5q_btree2_visit_fn *visit;
    void *context;
    h5q_btree2_compare_fn *compare; /* if set, visit only the records that equal `key` */
    const void *key;
    h5q_damage *damage; /* if set, step over faults */
} h5q_btree2_visitor;

/* A walk of the whole tree also tests the counts of records in the header and the pointers. */
bool h5q_walk_btree2(const h5q_btree2 *tree, const h5q_btree2_visitor *visitor, h5q_error *err);

/* Load every node of the tree at `address`, if that is defined, stepping over faults into `damage`. */
bool h5q_verify_btree2(const h5q_address_space *space, uint64_t address, h5q_btree2_kind kind,
                       h5q_damage *damage, h5q_error *err);

#endif
