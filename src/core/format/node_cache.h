/* The last few blocks that one reader of a tree, array or heap loaded, so that each is verified once. */
#ifndef H5Q_CORE_FORMAT_NODE_CACHE_H
#define H5Q_CORE_FORMAT_NODE_CACHE_H

#include "core/format/address_space.h"

enum { H5Q_CACHED_NODES = 16 };

typedef struct {
    uint64_t address, last_use; /* last_use is 0 while the bytes are not valid */
    size_t size;
    h5q_buffer bytes;
} h5q_node;

/* Zero before first use. */
typedef struct {
    h5q_node nodes[H5Q_CACHED_NODES];
    uint64_t clock;
} h5q_node_cache;

/* The node with this address and size; if it is not valid, the least recently used one, to be filled. */
h5q_node *h5q_find_node(h5q_node_cache *cache, uint64_t address, uint64_t size);
void h5q_mark_node_valid(h5q_node_cache *cache, h5q_node *node);

/* Load a block that ends in a checksum, and starts with `signature` unless that is NULL. The cursor is
 * past the signature, and valid until H5Q_CACHED_NODES other blocks have been asked for. */
h5q_cursor h5q_checked_node(h5q_node_cache *cache, const h5q_address_space *space, uint64_t address,
                            uint64_t size, const char *signature, const char *what, h5q_error *err);

void h5q_free_nodes(h5q_node_cache *cache);

#endif
