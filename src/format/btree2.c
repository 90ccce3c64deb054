#include "format/btree2.h"

#include "base/checksum.h"
#include "base/map.h"

/* Signature, version, kind and checksum. */
enum { NODE_OVERHEAD = 10 };

static const char what[] = "B-tree node";

typedef struct {
    uint64_t address, records;
    unsigned depth;
} node_pointer;

static size_t pointer_size(const h5q_btree2 *tree, unsigned depth) {
    return depth ? tree->space->info.offset_size + tree->count_width + tree->levels[depth - 1].total_width
                 : 0;
}

/* The widths of a pointer's counts follow from how many records fit under it. */
static bool size_levels(h5q_btree2 *tree, uint64_t node_size, h5q_cursor *c) {
    uint64_t total = 0;
    for (unsigned depth = 0; depth <= tree->depth; depth++) {
        size_t pointer = pointer_size(tree, depth);
        if (!h5q_need(c, node_size >= NODE_OVERHEAD + tree->record_size + 2 * pointer,
                      "its nodes are too small"))
            return false;
        uint64_t capacity = (node_size - NODE_OVERHEAD - pointer) / (tree->record_size + pointer);
        total = h5q_add(h5q_mul(capacity + 1, total), capacity);
        tree->levels[depth].capacity = capacity;
        tree->levels[depth].total_width = depth ? h5q_width_of(total) : 0;
        if (depth == 0) tree->count_width = h5q_width_of(capacity);
    }
    return true;
}

bool h5q_open_btree2(const h5q_address_space *v, uint64_t address, h5q_btree2_kind kind, h5q_btree2 *tree,
                     h5q_error *err) {
    uint8_t bytes[96];
    h5q_cursor c = h5q_peek(v, address, bytes, sizeof bytes, "B-tree header", err);
    h5q_signature(&c, "BTHD");
    h5q_version_byte(&c, 0, 0);
    h5q_need(&c, h5q_u8(&c) == kind, "belongs to another kind of tree");
    uint64_t node_size = h5q_u32(&c);
    tree->space = v;
    tree->kind = kind;
    tree->record_size = h5q_u16(&c);
    tree->depth = h5q_u16(&c);
    h5q_skip(&c, 2); /* when to split and merge */
    tree->root = h5q_address(&c);
    tree->root_records = h5q_u16(&c);
    h5q_skip(&c, c.length_size); /* the total of records */
    return h5q_checksum(&c) && h5q_need(&c, tree->record_size > 0, "its records are empty") &&
           h5q_need(&c, tree->depth <= H5Q_BTREE2_MAX_DEPTH, "the tree is too deep") &&
           size_levels(tree, node_size, &c);
}

static uint64_t node_size(const h5q_btree2 *tree, node_pointer at) {
    uint64_t records = h5q_min(at.records, tree->levels[at.depth].capacity);
    return NODE_OVERHEAD + records * tree->record_size + (records + 1) * pointer_size(tree, at.depth);
}

static const char *signature_at(node_pointer at) {
    return at.depth ? "BTIN" : "BTLF";
}

/* Leaves the cursor at the first record. */
static bool decode_node_prefix(const h5q_btree2 *tree, node_pointer at, h5q_cursor *c) {
    h5q_version_byte(c, 0, 0);
    return h5q_need(c, h5q_u8(c) == tree->kind, "belongs to another kind of tree") &&
           h5q_need(c, at.records <= tree->levels[at.depth].capacity, "has too many records");
}

static h5q_cursor record_at(const h5q_btree2 *tree, h5q_cursor node, size_t index) {
    h5q_skip(&node, index * tree->record_size);
    return h5q_subcursor(&node, tree->record_size, "B-tree record");
}

static node_pointer child_at(const h5q_btree2 *tree, h5q_cursor node, node_pointer parent, size_t index) {
    h5q_skip(&node, parent.records * tree->record_size + index * pointer_size(tree, parent.depth));
    uint64_t address = h5q_address(&node);
    return (node_pointer){address, h5q_uint(&node, tree->count_width), parent.depth - 1};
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

bool h5q_search_btree2(const h5q_btree2 *tree, h5q_node_cache *nodes, h5q_btree2_compare_fn *compare,
                       const void *key, h5q_cursor *record, h5q_error *err) {
    if (tree->root == H5Q_NO_ADDRESS) return false;
    for (node_pointer at = {tree->root, tree->root_records, tree->depth};;) {
        h5q_cursor node = h5q_checked_node(nodes, tree->space, at.address, node_size(tree, at),
                                           signature_at(at), what, err);
        if (!decode_node_prefix(tree, at, &node)) return false;
        size_t index = records_before(tree, node, at.records, compare, key);
        if (index < at.records) {
            *record = record_at(tree, node, index);
            if (compare(key, *record) == 0) return h5q_ok(err);
        }
        if (at.depth == 0) return false;
        at = child_at(tree, node, at, index);
    }
}

typedef struct {
    const h5q_btree2 *tree;
    const h5q_btree2_visitor *visitor;
    h5q_map seen;
    h5q_error *err;
} walk;

static bool walk_node(walk *w, node_pointer at);

static bool walk_child(walk *w, h5q_cursor node, node_pointer parent, size_t index) {
    node_pointer child = child_at(w->tree, node, parent, index);
    return h5q_need(&node, !h5q_map_get(&w->seen, 0, child.address), "a child appears twice in the tree") &&
           h5q_map_put(&w->seen, 0, child.address, 1, w->err) && walk_node(w, child);
}

static bool walk_records(walk *w, h5q_cursor node, node_pointer at) {
    const h5q_btree2_visitor *v = w->visitor;
    for (size_t i = v->compare ? records_before(w->tree, node, at.records, v->compare, v->key) : 0;; i++) {
        if (at.depth && !walk_child(w, node, at, i) && !h5q_step_over(v->damage, w->err)) return false;
        if (i == at.records) return h5q_ok(w->err);
        h5q_cursor record = record_at(w->tree, node, i);
        if (v->compare && v->compare(v->key, record) != 0) return h5q_ok(w->err);
        if (!v->visit(v->context, &record) && !h5q_step_over(v->damage, w->err)) return false;
    }
}

static bool walk_node(walk *w, node_pointer at) {
    h5q_buffer bytes = {0};
    h5q_cursor node = h5q_load(w->tree->space, at.address, node_size(w->tree, at), &bytes, what, w->err);
    bool walked = h5q_signature(&node, signature_at(at)) && h5q_trailing_checksum(&node) &&
                  decode_node_prefix(w->tree, at, &node) && walk_records(w, node, at);
    h5q_buffer_free(&bytes);
    return walked;
}

bool h5q_walk_btree2(const h5q_btree2 *tree, const h5q_btree2_visitor *visitor, h5q_error *err) {
    if (tree->root == H5Q_NO_ADDRESS) return true;
    walk w = {.tree = tree, .visitor = visitor, .err = err};
    bool walked = walk_node(&w, (node_pointer){tree->root, tree->root_records, tree->depth}) ||
                  h5q_step_over(visitor->damage, err);
    h5q_map_free(&w.seen);
    return walked;
}

static bool accept_record(void *context, h5q_cursor *record) {
    (void)context, (void)record;
    return true;
}

bool h5q_verify_btree2(const h5q_address_space *v, uint64_t address, h5q_btree2_kind kind, h5q_damage *damage,
                       h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_btree2 tree;
    if (!h5q_open_btree2(v, address, kind, &tree, err)) return h5q_step_over(damage, err);
    return h5q_walk_btree2(&tree, &(h5q_btree2_visitor){.visit = accept_record, .damage = damage}, err);
}
