/* Chunks in a version 1 B-tree. A key is a stored size, a mask, and the coordinates of a chunk's first
 * element with one more for the byte within it. The tree has no checksums, so its nodes are tested against
 * each other: a damaged key or count would otherwise make a chunk look unwritten, and read as the fill value.
 */
#include "format/btree1.h"
#include "format/index/kinds.h"

enum { SIZE_AND_MASK = 8, MOST_LEVELS = H5Q_CACHED_NODES };

static const char gap[] = "its keys leave a gap that may hide chunks";

/* A node on the path to the last leaf. Its bytes are in the node cache's buffer of the same depth. */
typedef struct {
    h5q_btree1_node node;
    size_t entry;              /* in its parent */
    const uint8_t *low, *high; /* the coordinates that its ancestors send to it; NULL for no bound */
} step;

typedef struct {
    h5q_index index;
    h5q_btree1 tree;
    step path[MOST_LEVELS];
    unsigned path_length;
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

static bool check_keys(const h5q_chunk_grid *grid, const step *s) {
    unsigned rank = grid->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    for (size_t i = 0; i < s->node.children; i++) {
        h5q_cursor key = h5q_btree1_entry(&s->node, i);
        if (!decode_start(grid, &key, start)) return false;
        bool after = i ? compare_key(coordinates_at(&s->node, i - 1), start, rank) < 0
                       : !s->low || compare_key(s->low, start, rank) <= 0;
        bool before = !s->high || compare_key(s->high, start, rank) > 0;
        if (!h5q_need(&key, after && before, "its keys are out of order")) return false;
    }
    return true;
}

static const step *load_step(btree1_index *b, unsigned depth, size_t entry, h5q_error *err) {
    step *s = &b->path[depth];
    s->node.entries.err = err;
    if (depth < b->path_length && s->entry == entry) return s;
    const h5q_btree1_node *parent = depth ? &s[-1].node : NULL;
    *s = (step){.entry = entry, .node.entries.err = err};
    if (parent) {
        s->low = entry ? coordinates_at(parent, entry) : s[-1].low;
        s->high = entry + 1 < parent->children ? coordinates_at(parent, entry + 1) : s[-1].high;
    }
    bool loaded =
        h5q_load_btree1_node(&b->tree, parent ? h5q_btree1_child(parent, entry) : b->tree.root,
                             parent ? parent->level : 0, &b->index.nodes.nodes[depth].bytes, &s->node, err) &&
        h5q_need(&s->node.entries, s->node.level < MOST_LEVELS, "the tree is too deep") &&
        check_keys(b->index.grid, s);
    b->path_length = depth + loaded;
    return loaded ? s : NULL;
}

/* A leaf's closing key describes a chunk only if that chunk is the next leaf's first. Anywhere else, with an
 * address after it, it is an entry that a damaged count has cut off. */
static bool has_hidden_entry(const btree1_index *b, const h5q_btree1_node *leaf) {
    h5q_cursor key = h5q_btree1_entry(leaf, leaf->children);
    uint32_t size = h5q_u32(&key);
    h5q_skip(&key, leaf->key_size - 12);
    if (size == 0 || h5q_u64(&key) != 0) return false;
    const h5q_address_space *v = b->tree.space;
    uint8_t bytes[32];
    h5q_error ignored;
    h5q_cursor next = h5q_peek(v, key.origin + key.position - v->info.user_block, bytes, sizeof bytes,
                               key.what, h5q_clear(&ignored));
    uint64_t address = h5q_address(&next);
    return address && size <= h5q_bytes_from(v, address);
}

static void load_key(const h5q_btree1_node *node, size_t index, unsigned rank, uint64_t *start) {
    for (size_t d = 0; d < rank; d++) start[d] = h5q_load_le(coordinates_at(node, index) + 8 * d, 8);
}

/* Fail unless the leaf, which lacks the chunk at `start`, is the place where it would be. */
static bool check_absence(const btree1_index *b, const h5q_btree1_node *leaf, const uint64_t *start) {
    unsigned rank = b->index.grid->shape->rank;
    uint64_t end[H5Q_MAX_RANK];
    load_key(leaf, leaf->children, rank, end);
    bool is_before = compare_key(coordinates_at(leaf, 0), start, rank) > 0;
    bool is_after = compare_key(coordinates_at(leaf, leaf->children), start, rank) <= 0;
    bool overshoots = leaf->children && compare_key(coordinates_at(leaf, leaf->children - 1), end, rank) > 0;
    bool in_doubt = overshoots || (is_before && leaf->left != H5Q_NO_ADDRESS) ||
                    (is_after && (leaf->right != H5Q_NO_ADDRESS || has_hidden_entry(b, leaf)));
    h5q_cursor c = leaf->entries;
    return h5q_need(&c, !in_doubt, gap);
}

static bool open_tree(h5q_index *index, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    const h5q_chunk_grid *grid = index->grid;
    b->tree = (h5q_btree1){grid->space, H5Q_BTREE1_CHUNKS, grid->layout->address,
                           SIZE_AND_MASK + 8 * ((size_t)grid->shape->rank + 1)};
    return load_step(b, 0, 0, err);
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
    btree1_index *b = (btree1_index *)index;
    unsigned rank = index->grid->shape->rank;
    uint64_t start[H5Q_MAX_RANK];
    for (unsigned d = 0; d < rank; d++) start[d] = position[d] * index->grid->layout->chunk_dims[d];
    size_t entry = 0;
    for (unsigned depth = 0;; depth++) {
        const step *s = load_step(b, depth, entry, err);
        if (!s) return false;
        const h5q_btree1_node *node = &s->node;
        entry = h5q_max(keys_not_after(node, start, rank), 1) - 1;
        if (node->level) continue;
        if (!node->children || compare_key(coordinates_at(node, entry), start, rank) != 0)
            return check_absence(b, node, start);
        return decode_record(h5q_btree1_entry(node, entry), h5q_btree1_child(node, entry), record);
    }
}

static bool visit_entry(const btree1_index *b, const h5q_btree1_node *leaf, size_t entry,
                        const h5q_chunk_visitor *visitor) {
    const h5q_chunk_grid *grid = b->index.grid;
    h5q_chunk_record record;
    uint64_t position[H5Q_MAX_RANK];
    load_key(leaf, entry, grid->shape->rank, position);
    for (unsigned d = 0; d < grid->shape->rank; d++) position[d] /= grid->layout->chunk_dims[d];
    return decode_record(h5q_btree1_entry(leaf, entry), h5q_btree1_child(leaf, entry), &record) &&
           visitor->visit(visitor->context, position, &record, leaf->entries.err);
}

/* Test the two places that a leaf may be sent for and not cover: before its first key, and from its last. */
static bool check_ends(const btree1_index *b, const step *leaf) {
    unsigned rank = b->index.grid->shape->rank;
    uint64_t first[H5Q_MAX_RANK], end[H5Q_MAX_RANK];
    load_key(&leaf->node, 0, rank, first);
    load_key(&leaf->node, leaf->node.children, rank, end);
    h5q_cursor c = leaf->node.entries;
    bool meets_next = leaf->high && compare_key(leaf->high, end, rank) <= 0;
    return h5q_need(&c,
                    leaf->low ? compare_key(leaf->low, first, rank) == 0 : leaf->node.left == H5Q_NO_ADDRESS,
                    gap) &&
           (meets_next || check_absence(b, &leaf->node, end));
}

/* The bounds of a level's nodes do not overlap, so none is walked twice. */
static bool walk_node(btree1_index *b, unsigned depth, size_t entry, const h5q_chunk_visitor *visitor,
                      h5q_error *err) {
    const step *s = load_step(b, depth, entry, err);
    if (!s) return false;
    for (size_t i = 0; i < s->node.children; i++) {
        bool walked =
            s->node.level ? walk_node(b, depth + 1, i, visitor, err) : visit_entry(b, &s->node, i, visitor);
        if (!walked && !h5q_step_over(visitor->damage, err)) return false;
    }
    return s->node.level || check_ends(b, s);
}

static bool walk(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    return walk_node((btree1_index *)index, 0, 0, visitor, err) || h5q_step_over(visitor->damage, err);
}

const h5q_index_ops h5q_btree1_index = {sizeof(btree1_index), open_tree, find, walk, NULL};
