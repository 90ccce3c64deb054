/* Version 2 B-trees (specification III.A.2): sorted records of one size. */
#ifndef H5Q_FORMAT_BTREE2_H
#define H5Q_FORMAT_BTREE2_H

#include "base/damage.h"
#include "format/node_cache.h"

/* Shallower than the node cache is large, so that a search keeps its whole path loaded. */
enum { H5Q_BTREE2_MAX_DEPTH = H5Q_CACHED_NODES - 1 };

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

typedef struct {
    const h5q_address_space *space;
    h5q_btree2_kind kind;
    size_t record_size;
    unsigned depth, count_width;
    uint64_t root, root_records;
    struct {
        uint64_t capacity;    /* records in one node */
        unsigned total_width; /* of the field in which a parent counts all records under such a node */
    } levels[H5Q_BTREE2_MAX_DEPTH + 1];
} h5q_btree2;

bool h5q_open_btree2(const h5q_address_space *v, uint64_t address, h5q_btree2_kind kind, h5q_btree2 *tree,
                     h5q_error *err);

/* Negative, zero or positive as the record is before, at or after the key. */
typedef int h5q_btree2_compare_fn(const void *key, h5q_cursor record);
typedef bool h5q_btree2_visit_fn(void *context, h5q_cursor *record);

/* Set `record` to the one that equals `key`. False if there is none, or on failure. */
bool h5q_search_btree2(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                       const void *key, h5q_cursor *record, h5q_error *err);

typedef struct {
    h5q_btree2_visit_fn *visit;
    void *context;
    h5q_btree2_compare_fn *compare; /* if set, visit only the records that equal `key` */
    const void *key;
    h5q_damage *damage; /* if set, step over faults */
} h5q_btree2_visitor;

bool h5q_walk_btree2(const h5q_btree2 *tree, const h5q_btree2_visitor *visitor, h5q_error *err);

/* Load every node of the tree at `address`, if that is defined, stepping over faults into `damage`. */
bool h5q_verify_btree2(const h5q_address_space *v, uint64_t address, h5q_btree2_kind kind, h5q_damage *damage,
                       h5q_error *err);

#endif
