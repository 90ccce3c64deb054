#include "format/btree1.h"

#include "base/map.h"

static const char what[] = "B-tree node";

bool h5q_load_btree1_node(const h5q_btree1 *tree, uint64_t address, unsigned parent_level, h5q_buffer *bytes,
                          h5q_btree1_node *node, h5q_error *err) {
    uint8_t start[8];
    h5q_cursor c = h5q_peek(tree->volume, address, start, sizeof start, what, err);
    h5q_signature(&c, "TREE");
    h5q_need(&c, h5q_u8(&c) == tree->kind, "belongs to another kind of tree");
    node->level = h5q_u8(&c);
    node->children = h5q_u16(&c);
    node->key_size = tree->key_size;
    h5q_need(&c, !parent_level || node->level + 1 == parent_level, "has the wrong level");
    if (!h5q_need(&c, node->children || !(parent_level || node->level), "is empty")) return false;
    uint64_t size = node->children * (tree->key_size + c.offset_size) + tree->key_size;
    uint64_t after_siblings = address + sizeof start + 2 * (uint64_t)c.offset_size;
    node->entries = h5q_load(tree->volume, after_siblings, size, bytes, what, err);
    return h5q_ok(err);
}

h5q_cursor h5q_btree1_entry(const h5q_btree1_node *node, size_t index) {
    h5q_cursor c = node->entries;
    h5q_skip(&c, index * (node->key_size + c.offset_size));
    return c;
}

uint64_t h5q_btree1_child(const h5q_btree1_node *node, size_t index) {
    h5q_cursor c = h5q_btree1_entry(node, index);
    h5q_skip(&c, node->key_size);
    return h5q_address(&c);
}

typedef struct {
    const h5q_btree1 *tree;
    h5q_btree1_visit_fn *visit;
    void *context;
    h5q_map seen;
    h5q_damage *damage;
    h5q_error *err;
} walk;

static bool walk_node(walk *w, uint64_t address, unsigned parent_level);

static bool walk_entry(walk *w, const h5q_btree1_node *node, size_t index) {
    h5q_cursor key = h5q_btree1_entry(node, index);
    uint64_t child = h5q_btree1_child(node, index);
    bool is_chunk = node->level == 0 && w->tree->kind == H5Q_BTREE1_CHUNKS;
    if (!is_chunk &&
        !(h5q_need(&key, !h5q_map_get(&w->seen, 0, child), "a child appears twice in the tree") &&
          h5q_map_put(&w->seen, 0, child, 1, w->err)))
        return false;
    return node->level ? walk_node(w, child, node->level) : w->visit(w->context, &key, child);
}

/* The level is a byte and falls at each step, which bounds the recursion. */
static bool walk_node(walk *w, uint64_t address, unsigned parent_level) {
    h5q_buffer bytes = {0};
    h5q_btree1_node node;
    bool going = h5q_load_btree1_node(w->tree, address, parent_level, &bytes, &node, w->err);
    for (size_t i = 0; going && i < node.children; i++)
        going = walk_entry(w, &node, i) || h5q_step_over(w->damage, w->err);
    h5q_buffer_free(&bytes);
    return going;
}

bool h5q_walk_btree1(const h5q_btree1 *tree, h5q_btree1_visit_fn *visit, void *context, h5q_damage *damage,
                     h5q_error *err) {
    walk w = {.tree = tree, .visit = visit, .context = context, .damage = damage, .err = err};
    bool walked = walk_node(&w, tree->root, 0) || h5q_step_over(damage, err);
    h5q_map_free(&w.seen);
    return walked;
}
