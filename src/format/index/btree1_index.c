/* Chunks in a version 1 B-tree. A key is a stored size, a mask, and the coordinates of a chunk's first
 * element with one more for the byte within it. The tree has no checksums, so each node is tested for
 * order: a damaged key would otherwise make a chunk look unwritten, and read as the fill value. */
#include "format/btree1.h"
#include "format/index/kinds.h"

enum { SIZE_AND_MASK = 8, MOST_LEVELS = H5Q_CACHED_NODES };

typedef struct {
    h5q_index index;
    h5q_btree1 tree;
    /* The path to the last leaf, by depth. The bytes are in the node cache's buffers. */
    h5q_btree1_node path[MOST_LEVELS];
    const h5q_chunk_visitor *visitor;
} btree1_index;

/* In place, as this is the inner loop of every lookup; loading the node checked the bounds. */
static const uint8_t *coordinates_at(const h5q_btree1_node *node, size_t index) {
    return node->entries.bytes + index * (node->key_size + node->entries.offset_size) + SIZE_AND_MASK;
}

static int compare_key(const uint8_t *key, const uint64_t *start, unsigned rank) {
    int order = 0;
    for (size_t d = 0; d < rank && !order; d++) order = h5q_compare(h5q_load_le(key + 8 * d, 8), start[d]);
    return order;
}

static bool decode_start(const h5q_chunk_grid *grid, h5q_cursor *key, uint64_t *start) {
    h5q_skip(key, SIZE_AND_MASK);
    for (unsigned d = 0; d < grid->shape->rank; d++) {
        start[d] = h5q_u64(key);
        h5q_need(key, start[d] % grid->layout->chunk_dims[d] == 0 && start[d] <= grid->shape->max_dims[d],
                 "a chunk is off the grid");
    }
    return h5q_ok(key->err);
}

/* Keys must rise, from the key of the parent's entry to below that of its next. */
static bool check_keys(const h5q_chunk_grid *grid, const h5q_btree1_node *node, const h5q_btree1_node *parent,
                       size_t entry) {
    unsigned rank = grid->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    for (size_t i = 0; i < node->children; i++) {
        h5q_cursor key = h5q_btree1_entry(node, i);
        if (!decode_start(grid, &key, start)) return false;
        bool after = i ? compare_key(coordinates_at(node, i - 1), start, rank) < 0
                       : !parent || compare_key(coordinates_at(parent, entry), start, rank) <= 0;
        bool before = !parent || entry + 1 == parent->children ||
                      compare_key(coordinates_at(parent, entry + 1), start, rank) > 0;
        if (!h5q_need(&key, after && before, "its keys are out of order")) return false;
    }
    return true;
}

static const h5q_btree1_node *load_node(btree1_index *b, unsigned depth, size_t entry, h5q_error *err) {
    const h5q_btree1_node *parent = depth ? &b->path[depth - 1] : NULL;
    uint64_t address = parent ? h5q_btree1_child(parent, entry) : b->tree.root;
    h5q_btree1_node *node = &b->path[depth];
    h5q_node *cached = &b->index.nodes.nodes[depth];
    node->entries.err = err;
    if (cached->last_use && cached->address == address) return node;
    cached->address = address;
    cached->last_use =
        h5q_load_btree1_node(&b->tree, address, parent ? parent->level : 0, &cached->bytes, node, err) &&
        h5q_need(&node->entries, node->level < MOST_LEVELS, "the tree is too deep") &&
        check_keys(b->index.grid, node, parent, entry);
    return cached->last_use ? node : NULL;
}

static bool open_tree(h5q_index *index, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    const h5q_chunk_grid *grid = index->grid;
    b->tree = (h5q_btree1){grid->volume, H5Q_BTREE1_CHUNKS, grid->layout->address,
                           SIZE_AND_MASK + 8 * ((size_t)grid->shape->rank + 1)};
    return load_node(b, 0, 0, err);
}

static size_t keys_not_after(const h5q_btree1_node *node, const uint64_t *start, unsigned rank) {
    size_t low = 0, high = node->children;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_key(coordinates_at(node, middle), start, rank) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool decode_record(h5q_cursor key, uint64_t address, h5q_chunk_record *record) {
    record->address = address;
    record->size = h5q_u32(&key);
    record->mask = h5q_u32(&key);
    return h5q_need(&key, address != H5Q_NO_ADDRESS, "a chunk has no address");
}

static bool find(h5q_index *index, const uint64_t *position, h5q_chunk_record *record, h5q_error *err) {
    unsigned rank = index->grid->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < rank; d++) start[d] = position[d] * index->grid->layout->chunk_dims[d];
    size_t entry = 0;
    for (unsigned depth = 0;; depth++) {
        const h5q_btree1_node *node = load_node((btree1_index *)index, depth, entry, err);
        if (!node || !node->children) return node;
        entry = h5q_max(keys_not_after(node, start, rank), 1) - 1;
        if (node->level) continue;
        return compare_key(coordinates_at(node, entry), start, rank) != 0 ||
               decode_record(h5q_btree1_entry(node, entry), h5q_btree1_child(node, entry), record);
    }
}

static bool visit_key(void *context, h5q_cursor *key, uint64_t child) {
    const btree1_index *b = context;
    const h5q_chunk_grid *grid = b->index.grid;
    h5q_chunk_record record;
    uint64_t position[H5Q_MAX_RANK];
    if (!decode_record(*key, child, &record) || !decode_start(grid, key, position)) return false;
    for (unsigned d = 0; d < grid->shape->rank; d++) position[d] /= grid->layout->chunk_dims[d];
    return b->visitor->visit(b->visitor->context, position, &record, key->err);
}

static bool walk(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    b->visitor = visitor;
    return h5q_walk_btree1(&b->tree, visit_key, b, visitor->damage, err);
}

const h5q_index_ops h5q_btree1_index = {sizeof(btree1_index), open_tree, find, walk, NULL};
