/* Chunks in a version 1 B-tree (specification III.A.1). A key is:
 *
 *     stored size (4), filter mask (4), coordinates of the chunk's first element (8 each), zero (8)
 *
 * The tree has no checksums, so its nodes are tested against each other: a damaged key or count would
 * otherwise make a chunk look unwritten, and read as the fill value. */
#include "core/format/btree1.h"
#include "core/format/index/kinds.h"

#include <assert.h>
#include <string.h>

enum {
    STORED_SIZE_WIDTH = 4,
    SIZE_AND_MASK = STORED_SIZE_WIDTH + H5Q_FILTER_MASK_SIZE,
    MOST_LEVELS = H5Q_CACHED_NODES
};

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
    h5q_btree1_leaves leaves; /* of the present walk */
} btree1_index;

/* In place, as this is the inner loop of every lookup; loading the node checked the bounds. */
static const uint8_t *coordinates_at(const h5q_btree1_node *node, size_t index) {
    return node->entries.bytes + index * (node->key_size + node->entries.offset_size) + SIZE_AND_MASK;
}

static int compare_key(const uint8_t *key, const uint64_t *start, unsigned rank) {
    int order = 0;
    for (size_t d = 0; d < rank && !order; d++)
        order = h5q_compare(h5q_load_le(key + H5Q_COORDINATE_SIZE * d, H5Q_COORDINATE_SIZE), start[d]);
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

/* A look-up may have to load a leaf anew each time, so this too reads in place, and seldom divides. */
static bool check_keys(const h5q_chunk_grid *grid, const step *s) {
    unsigned rank = grid->shape->rank;
    const uint64_t *chunk_dims = grid->layout->chunk_dims, *max_dims = grid->shape->max_dims;
    uint64_t start[H5Q_MAX_RANK];
    memset(start, 0, rank * sizeof *start);
    for (size_t i = 0; i < s->node.children; i++) {
        const uint8_t *coordinates = coordinates_at(&s->node, i);
        bool is_on_grid = true;
        int order = 0; /* beside the key before */
        for (size_t d = 0; d < rank; d++) {
            uint64_t next = h5q_load_le(coordinates + H5Q_COORDINATE_SIZE * d, H5Q_COORDINATE_SIZE);
            if (next == start[d]) continue;
            bool is_neighbour = next > start[d] && next - start[d] == chunk_dims[d];
            is_on_grid &= (is_neighbour || next % chunk_dims[d] == 0) && next <= max_dims[d];
            if (!order) order = h5q_compare(next, start[d]);
            start[d] = next;
        }
        bool after = i ? order > 0 : !s->low || compare_key(s->low, start, rank) <= 0;
        bool before = !s->high || compare_key(s->high, start, rank) > 0;
        if (is_on_grid && after && before) continue;
        h5q_cursor key = h5q_btree1_entry(&s->node, i);
        return decode_start(grid, &key, start) && h5q_need(&key, false, "its keys are out of order");
    }
    return true;
}

static const step *load_step(btree1_index *b, unsigned depth, size_t entry, h5q_error *err) {
    assert(depth < MOST_LEVELS && depth <= b->path_length);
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
    h5q_skip(&key, leaf->key_size - STORED_SIZE_WIDTH - H5Q_COORDINATE_SIZE);
    if (size == 0 || h5q_u64(&key) != 0) return false;
    const h5q_address_space *space = b->tree.space;
    uint8_t bytes[H5Q_WIDEST_FIELD];
    h5q_error ignored;
    h5q_cursor next = h5q_peek(space, key.origin + key.position - space->info.user_block, bytes, sizeof bytes,
                               key.what, h5q_clear(&ignored));
    uint64_t address = h5q_address(&next);
    return address && size <= h5q_bytes_from(space, address);
}

static void load_key(const h5q_btree1_node *node, size_t index, unsigned rank, uint64_t *start) {
    for (size_t d = 0; d < rank; d++)
        start[d] = h5q_load_le(coordinates_at(node, index) + H5Q_COORDINATE_SIZE * d, H5Q_COORDINATE_SIZE);
}

/* Fail unless the leaf, which lacks the chunk at `start`, is the place where it would be. */
static bool check_absence(const btree1_index *b, const h5q_btree1_node *leaf, const uint64_t *start) {
    unsigned rank = b->index.grid->shape->rank;
    uint64_t end[H5Q_MAX_RANK];
    load_key(leaf, leaf->children, rank, end);
    bool is_before = compare_key(coordinates_at(leaf, 0), start, rank) > 0;
    bool is_after = compare_key(coordinates_at(leaf, leaf->children), start, rank) <= 0;
    bool overshoots = leaf->children && compare_key(coordinates_at(leaf, leaf->children - 1), end, rank) > 0;
    bool may_be_elsewhere = overshoots || (is_before && leaf->left != H5Q_NO_ADDRESS) ||
                            (is_after && (leaf->right != H5Q_NO_ADDRESS || has_hidden_entry(b, leaf)));
    h5q_cursor c = leaf->entries;
    return h5q_need(&c, !may_be_elsewhere, gap);
}

static bool open_tree(h5q_index *index, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    const h5q_chunk_grid *grid = index->grid;
    b->tree = (h5q_btree1){grid->space, H5Q_BTREE1_CHUNKS, grid->layout->address,
                           h5q_chunk_key_size(grid->shape->rank)};
    h5q_prefetch(grid->space, &(h5q_extent){b->tree.root, h5q_btree1_node_size(&b->tree)}, 1, H5Q_METADATA);
    return load_step(b, 0, 0, err);
}

/* The last entry whose key is not after `start`, or else the first. */
static size_t entry_for(const h5q_btree1_node *node, const uint64_t *start, unsigned rank) {
    size_t low = 0, high = node->children;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_key(coordinates_at(node, middle), start, rank) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : 0;
}

/* Whether two whole chunks share some of their bytes but not all. */
static bool overlaps(const h5q_btree1_node *leaf, size_t other, const h5q_chunk_record *record) {
    const uint8_t *key = coordinates_at(leaf, other) - SIZE_AND_MASK;
    uint64_t address =
        h5q_load_le(key + leaf->key_size, (unsigned)h5q_min(leaf->entries.offset_size, sizeof address));
    uint64_t distance = h5q_max(address, record->address) - h5q_min(address, record->address);
    return distance && distance < record->size && h5q_load_le(key, STORED_SIZE_WIDTH) == record->size;
}

static bool decode_record(btree1_index *b, const h5q_btree1_node *leaf, size_t entry,
                          h5q_chunk_record *record) {
    const h5q_chunk_grid *grid = b->index.grid;
    h5q_cursor key = h5q_btree1_entry(leaf, entry);
    record->size = h5q_uint(&key, STORED_SIZE_WIDTH);
    record->mask = h5q_u32(&key);
    h5q_skip(&key, H5Q_COORDINATE_SIZE * (uint64_t)grid->shape->rank);
    if (h5q_u64(&key)) h5q_warn_of_index(&b->index, "a key does not end in zero");
    record->address = h5q_address(&key);
    /* Any bytes pass for an unfiltered chunk, so only its neighbours can show that its address is wrong. */
    bool is_displaced = !grid->filtered && record->size == grid->chunk_bytes &&
                        ((entry > 0 && overlaps(leaf, entry - 1, record)) ||
                         (entry + 1 < leaf->children && overlaps(leaf, entry + 1, record)));
    return h5q_need(&key, record->address != H5Q_NO_ADDRESS, "a chunk has no address") &&
           h5q_need(&key, !is_displaced, "two chunks overlap");
}

static void start_of(const h5q_chunk_grid *grid, const uint64_t *cell, uint64_t *start) {
    for (unsigned d = 0; d < grid->shape->rank; d++) start[d] = cell[d] * grid->layout->chunk_dims[d];
}

static void plan_search(h5q_index *index, const uint64_t *cell, h5q_index_plan *plan, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    uint64_t start[H5Q_MAX_RANK];
    start_of(index->grid, cell, start);
    size_t entry = 0;
    for (unsigned depth = 0; depth <= plan->step; depth++) {
        const step *s = load_step(b, depth, entry, err);
        if (!s || s->node.level <= plan->step - depth) return;
        entry = entry_for(&s->node, start, index->grid->shape->rank);
        if (depth == plan->step)
            h5q_plan_block(plan, h5q_btree1_child(&s->node, entry), h5q_btree1_node_size(&b->tree));
    }
}

static bool is_sent_to(const step *s, const uint64_t *start, unsigned rank) {
    return (!s->low || compare_key(s->low, start, rank) <= 0) &&
           (!s->high || compare_key(s->high, start, rank) > 0);
}

static bool find(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    unsigned rank = index->grid->shape->rank;
    uint64_t start[H5Q_MAX_RANK] = {0};
    start_of(index->grid, cell, start);

    /* Neighbouring chunks share most of their path, so the search starts where it leaves the last one. */
    unsigned depth = b->path_length ? b->path_length - 1 : 0;
    while (depth && !is_sent_to(&b->path[depth], start, rank)) depth--;
    for (size_t entry = depth ? b->path[depth].entry : 0;; depth++) {
        const step *s = load_step(b, depth, entry, err);
        if (!s) return false;
        const h5q_btree1_node *node = &s->node;
        entry = entry_for(node, start, rank);
        if (node->level) continue;
        if (!node->children || compare_key(coordinates_at(node, entry), start, rank) != 0)
            return check_absence(b, node, start);
        return decode_record(b, node, entry, record);
    }
}

static bool visit_entry(btree1_index *b, const h5q_btree1_node *leaf, size_t entry,
                        const h5q_chunk_visitor *visitor) {
    const h5q_chunk_grid *grid = b->index.grid;
    h5q_chunk_record record;
    uint64_t cell[H5Q_MAX_RANK];
    load_key(leaf, entry, grid->shape->rank, cell);
    for (unsigned d = 0; d < grid->shape->rank; d++) cell[d] /= grid->layout->chunk_dims[d];
    return decode_record(b, leaf, entry, &record) &&
           visitor->visit(visitor->context, cell, &record, leaf->entries.err);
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
    h5q_prefetch_btree1(&b->tree, &s->node, 0);
    for (size_t i = 0; i < s->node.children; i++) {
        bool walked =
            s->node.level ? walk_node(b, depth + 1, i, visitor, err) : visit_entry(b, &s->node, i, visitor);
        if (!walked && !h5q_step_over(visitor->damage, err)) return false;
    }
    if (s->node.level) return true;
    if (!check_ends(b, s)) return false;
    if (b->index.is_verifying && !visitor->damage->total)
        h5q_check_btree1_siblings(&b->tree, &b->leaves, &s->node);
    return true;
}

static bool walk(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    btree1_index *b = (btree1_index *)index;
    b->leaves = (h5q_btree1_leaves){0};
    return walk_node(b, 0, 0, visitor, err) || h5q_step_over(visitor->damage, err);
}

const h5q_index_ops h5q_btree1_index = {
    .size = sizeof(btree1_index), .open = open_tree, .find = find, .walk = walk, .plan = plan_search};
