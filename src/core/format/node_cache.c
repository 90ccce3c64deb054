#include "core/format/node_cache.h"

#include "core/base/checksum.h"

void h5q_mark_node_valid(h5q_node_cache *cache, h5q_node *node) {
    node->last_use = ++cache->clock;
}

h5q_node *h5q_find_node(h5q_node_cache *cache, uint64_t address, uint64_t size) {
    h5q_node *oldest = cache->nodes;
    for (h5q_node *node = cache->nodes; node < cache->nodes + H5Q_CACHED_NODES; node++) {
        if (node->address == address && node->size == size && node->last_use) {
            h5q_mark_node_valid(cache, node);
            return node;
        }
        if (node->last_use < oldest->last_use) oldest = node;
    }
    *oldest = (h5q_node){.address = address, .size = size, .bytes = oldest->bytes};
    return oldest;
}

h5q_cursor h5q_checked_node(h5q_node_cache *cache, const h5q_address_space *space, uint64_t address,
                            uint64_t size, const char *signature, const char *what, h5q_error *err) {
    h5q_node *node = h5q_find_node(cache, address, size);
    h5q_cursor c =
        node->last_use
            ? h5q_cursor_at(space, address, (h5q_span){node->bytes.data, size - H5Q_CHECKSUM_SIZE}, what, err)
            : h5q_load(space, address, size, &node->bytes, what, err);
    if (signature) h5q_signature(&c, signature);
    if (!node->last_use && h5q_trailing_checksum(&c)) h5q_mark_node_valid(cache, node);
    return c;
}

void h5q_free_nodes(h5q_node_cache *cache) {
    for (size_t i = 0; i < H5Q_CACHED_NODES; i++) {
        h5q_buffer_free(&cache->nodes[i].bytes);
        cache->nodes[i].last_use = 0;
    }
}
