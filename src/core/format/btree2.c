#include "core/format/btree2.h"

#include "core/base/checksum.h"
#include "core/base/map.h"

#include <assert.h>

static const char what[] = "B-tree node";

static size_t pointer_size(const h5q_btree2 *tree, unsigned depth) {
    if (depth == 0) return 0;
    return tree->offset_size + tree->count_width + tree->levels[depth - 1].total_width;
}

/* The widths of a pointer's counts follow from how many records fit under it. */
bool h5q_size_btree2_levels(h5q_btree2 *tree) {
    uint64_t total = 0;
    for (unsigned depth = 0; depth <= tree->depth; depth++) {
        size_t pointer = pointer_size(tree, depth);
        if (tree->node_size < H5Q_BTREE2_NODE_OVERHEAD + tree->record_size + 2 * pointer) return false;
        uint64_t capacity =
            (tree->node_size - H5Q_BTREE2_NODE_OVERHEAD - pointer) / (tree->record_size + pointer);
        total = h5q_add(h5q_mul(capacity + 1, total), capacity);
        tree->levels[depth].capacity = capacity;
        tree->levels[depth].most_under = total;
        tree->levels[depth].total_width = depth ? h5q_width_of(total) : 0;
        if (depth == 0) tree->count_width = h5q_width_of(capacity);
    }
    return true;
}

bool h5q_open_btree2(const h5q_address_space *space, uint64_t address, h5q_btree2_kind kind, h5q_btree2 *tree,
                     h5q_error *err) {
    uint8_t bytes[H5Q_BTREE2_LARGEST_HEADER];
    h5q_cursor c = h5q_peek(space, address, bytes, sizeof bytes, "B-tree header", err);
    h5q_signature(&c, H5Q_BTREE2_HEADER_SIGNATURE);
    h5q_version_byte(&c, H5Q_BTREE2_VERSION, H5Q_BTREE2_VERSION);
    h5q_need(&c, h5q_u8(&c) == kind, "belongs to another kind of tree");
    tree->space = space;
    tree->address = address;
    tree->kind = kind;
    tree->offset_size = space->info.offset_size;
    tree->node_size = h5q_u32(&c);
    tree->record_size = h5q_u16(&c);
    tree->depth = h5q_u16(&c);
    tree->split_percent = h5q_u8(&c);
    tree->merge_percent = h5q_u8(&c);
    tree->root = h5q_address(&c);
    tree->root_records = h5q_u16(&c);
    tree->total_records = h5q_length(&c);
    h5q_claim(space, address, c.position + H5Q_CHECKSUM_SIZE);
    return h5q_checksum(&c) && h5q_need(&c, tree->record_size > 0, "its records are empty") &&
           h5q_need(&c, tree->root != H5Q_NO_ADDRESS || !tree->total_records, "it has records but no root") &&
           h5q_need(&c, tree->depth <= H5Q_BTREE2_MAX_DEPTH, "the tree is too deep") &&
           h5q_need(&c, h5q_size_btree2_levels(tree), "its nodes are too small");
}

/* The checksum follows the last byte in use. */
static uint64_t used_size(const h5q_btree2 *tree, h5q_btree2_pointer at) {
    uint64_t records = h5q_min(at.records, tree->levels[at.depth].capacity);
    return H5Q_BTREE2_NODE_OVERHEAD + records * tree->record_size +
           (records + 1) * pointer_size(tree, at.depth);
}

static const char *signature_at(h5q_btree2_pointer at) {
    return at.depth ? H5Q_BTREE2_INNER_SIGNATURE : H5Q_BTREE2_LEAF_SIGNATURE;
}

/* Leaves the cursor at the first record. */
static bool decode_node_prefix(const h5q_btree2 *tree, h5q_btree2_pointer at, h5q_cursor *c) {
    h5q_version_byte(c, H5Q_BTREE2_VERSION, H5Q_BTREE2_VERSION);
    return h5q_need(c, h5q_u8(c) == tree->kind, "belongs to another kind of tree") &&
           h5q_need(c, at.records <= tree->levels[at.depth].capacity, "has too many records");
}

bool h5q_load_btree2_node(const h5q_btree2 *tree, h5q_btree2_pointer at, h5q_buffer *bytes, h5q_cursor *node,
                          h5q_error *err) {
    h5q_claim(tree->space, at.address, tree->node_size);
    *node = h5q_load(tree->space, at.address, used_size(tree, at), bytes, what, err);
    return h5q_signature(node, signature_at(at)) && h5q_trailing_checksum(node) &&
           decode_node_prefix(tree, at, node);
}

static h5q_cursor record_at(const h5q_btree2 *tree, h5q_cursor node, size_t index) {
    h5q_skip(&node, index * tree->record_size);
    return h5q_subcursor(&node, tree->record_size, "B-tree record");
}

h5q_btree2_pointer h5q_btree2_child(const h5q_btree2 *tree, h5q_cursor node, h5q_btree2_pointer parent,
                                    size_t index) {
    assert(parent.depth > 0 && index <= parent.records);
    h5q_skip(&node, parent.records * tree->record_size + index * pointer_size(tree, parent.depth));
    h5q_btree2_pointer child = {.address = h5q_address(&node), .depth = parent.depth - 1};
    child.records = h5q_uint(&node, tree->count_width);
    child.total_records =
        child.depth ? h5q_uint(&node, tree->levels[child.depth].total_width) : child.records;
    return child;
}

/* The number of records that come before `key`. */
static size_t records_before(const h5q_btree2 *tree, h5q_cursor node, size_t count,
                             h5q_btree2_compare_fn *compare, const void *key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare(key, record_at(tree, node, middle)) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

typedef enum { FOUND, ABSENT, FURTHER_DOWN } search_result;

/* Look in the node at `at`, and move that to the child where the search goes on. A failure gives ABSENT. */
static search_result search_node(const h5q_btree2 *tree, h5q_node_cache *nodes,
                                 h5q_btree2_compare_fn *compare, const void *key, h5q_btree2_pointer *at,
                                 h5q_cursor *record, h5q_error *err) {
    h5q_cursor node =
        h5q_checked_node(nodes, tree->space, at->address, used_size(tree, *at), signature_at(*at), what, err);
    if (!decode_node_prefix(tree, *at, &node)) return ABSENT;
    size_t index = records_before(tree, node, at->records, compare, key);
    if (index < at->records) {
        *record = record_at(tree, node, index);
        if (compare(key, *record) == 0) return FOUND;
    }
    if (at->depth == 0) return ABSENT;
    *at = h5q_btree2_child(tree, node, *at, index);
    return FURTHER_DOWN;
}

bool h5q_search_btree2(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                       const void *key, h5q_cursor *record, h5q_error *err) {
    h5q_btree2_pointer at = h5q_btree2_root(tree);
    search_result result = tree->root == H5Q_NO_ADDRESS ? ABSENT : FURTHER_DOWN;
    while (result == FURTHER_DOWN) result = search_node(tree, nodes, compare, key, &at, record, err);
    return result == FOUND && h5q_ok(err);
}

bool h5q_plan_btree2_search(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                            const void *key, unsigned step, h5q_extent *node, h5q_error *err) {
    if (tree->root == H5Q_NO_ADDRESS || step > tree->depth) return false;
    h5q_btree2_pointer at = h5q_btree2_root(tree);
    h5q_cursor record;
    while (step--)
        if (search_node(tree, nodes, compare, key, &at, &record, err) != FURTHER_DOWN) return false;
    *node = (h5q_extent){at.address, used_size(tree, at)};
    return true;
}

/* Prefetch all that lies below `top`, one level at a time. The first fault ends it, as the walk that follows
 * will meet and report that. */
static void prefetch_below(const h5q_btree2 *tree, h5q_btree2_pointer top) {
    h5q_error err;
    h5q_buffer bytes = {0};
    h5q_vector level = {0}; /* of h5q_btree2_pointer */
    h5q_btree2_pointer *first = h5q_vector_push(&level, sizeof *first, h5q_clear(&err));
    if (first) *first = top;
    for (unsigned depth = top.depth; depth > 0 && h5q_ok(&err); depth--) {
        h5q_vector below = {0}, extents = {0};
        for (size_t i = 0; i < level.count && h5q_may_plan_more(&below, tree->node_size); i++) {
            h5q_btree2_pointer parent = ((const h5q_btree2_pointer *)level.items)[i];
            h5q_cursor node;
            if (!h5q_load_btree2_node(tree, parent, &bytes, &node, &err)) break;
            for (size_t j = 0; j <= parent.records; j++) {
                h5q_btree2_pointer *child = h5q_vector_push(&below, sizeof *child, &err);
                if (!child) break;
                *child = h5q_btree2_child(tree, node, parent, j);
                h5q_add_extent(&extents, child->address, used_size(tree, *child));
            }
        }
        h5q_prefetch(tree->space, extents.items, extents.count, H5Q_METADATA);
        h5q_vector_free(&extents);
        h5q_vector_free(&level);
        level = below;
    }
    h5q_vector_free(&level);
    h5q_buffer_free(&bytes);
}

typedef struct {
    const h5q_btree2 *tree;
    const h5q_btree2_visitor *visitor;
    h5q_map seen;
    h5q_error *err;
} walk;

/* A writer may be between a node and its parent, so the counts of an open file prove nothing. */
static bool check_total(const h5q_btree2 *tree, h5q_cursor node, h5q_btree2_pointer at) {
    uint64_t total = at.records;
    for (size_t i = 0; at.depth && i <= at.records; i++)
        total = h5q_add(total, h5q_btree2_child(tree, node, at, i).total_records);
    if (total == at.total_records || h5q_may_be_changing(tree->space)) return true;
    if (total < at.total_records) return h5q_need(&node, false, "it has fewer records than the tree counts");
    h5q_warn_at(tree->space, tree->address, "B-tree", "it has more records than it counts");
    return true;
}

static bool walk_node(walk *w, h5q_btree2_pointer at);

static bool walk_child(walk *w, h5q_cursor node, h5q_btree2_pointer parent, size_t index) {
    h5q_btree2_pointer child = h5q_btree2_child(w->tree, node, parent, index);
    return h5q_need(&node, !h5q_map_get(&w->seen, 0, child.address), "a child appears twice in the tree") &&
           h5q_map_put(&w->seen, 0, child.address, 1, w->err) && walk_node(w, child);
}

static bool walk_records(walk *w, h5q_cursor node, h5q_btree2_pointer at) {
    const h5q_btree2_visitor *visitor = w->visitor;
    size_t first =
        visitor->compare ? records_before(w->tree, node, at.records, visitor->compare, visitor->key) : 0;
    for (size_t i = first;; i++) {
        if (at.depth && !walk_child(w, node, at, i) && !h5q_step_over(visitor->damage, w->err)) return false;
        if (i == at.records) return h5q_ok(w->err);
        h5q_cursor record = record_at(w->tree, node, i);
        if (visitor->compare && visitor->compare(visitor->key, record) != 0) return h5q_ok(w->err);
        if (!visitor->visit(visitor->context, &record) && !h5q_step_over(visitor->damage, w->err))
            return false;
    }
}

static bool walk_node(walk *w, h5q_btree2_pointer at) {
    bool is_whole = !w->visitor->compare;
    h5q_buffer bytes = {0};
    h5q_cursor node;
    bool loaded = h5q_load_btree2_node(w->tree, at, &bytes, &node, w->err);
    if (loaded && is_whole && at.depth && h5q_wants_prefetch(w->tree->space)) prefetch_below(w->tree, at);
    bool walked = loaded && walk_records(w, node, at) && (!is_whole || check_total(w->tree, node, at));
    h5q_buffer_free(&bytes);
    return walked;
}

bool h5q_walk_btree2(const h5q_btree2 *tree, const h5q_btree2_visitor *visitor, h5q_error *err) {
    if (tree->root == H5Q_NO_ADDRESS) return true;
    walk w = {.tree = tree, .visitor = visitor, .err = err};
    bool walked = walk_node(&w, h5q_btree2_root(tree)) || h5q_step_over(visitor->damage, err);
    h5q_map_free(&w.seen);
    return walked;
}

static bool accept_record(void *context, h5q_cursor *record) {
    (void)context, (void)record;
    return true;
}

bool h5q_verify_btree2(const h5q_address_space *space, uint64_t address, h5q_btree2_kind kind,
                       h5q_damage *damage, h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_btree2 tree;
    if (!h5q_open_btree2(space, address, kind, &tree, err)) return h5q_step_over(damage, err);
    return h5q_walk_btree2(&tree, &(h5q_btree2_visitor){.visit = accept_record, .damage = damage}, err);
}
