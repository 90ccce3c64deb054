#include "format/btree1.h"

#include "base/map.h"

static const char what[] = "B-tree node";

bool h5q_load_btree1_node(const h5q_btree1 *tree, uint64_t address, unsigned parent_level, h5q_buffer *bytes,
                          h5q_btree1_node *node, h5q_error *err) {
    uint8_t start[72];
    h5q_cursor c = h5q_peek(tree->space, address, start, sizeof start, what, err);
    h5q_signature(&c, "TREE");
    h5q_need(&c, h5q_u8(&c) == tree->kind, "belongs to another kind of tree");
    node->level = h5q_u8(&c);
    node->children = h5q_u16(&c);
    node->left = h5q_address(&c);
    node->right = h5q_address(&c);
    node->key_size = tree->key_size;
    h5q_need(&c, !parent_level || node->level + 1 == parent_level, "has the wrong level");
    if (!h5q_need(&c, node->children || !(parent_level || node->level), "is empty")) return false;
    uint64_t size = node->children * (tree->key_size + c.offset_size) + tree->key_size;
    node->entries = h5q_load(tree->space, address + c.position, size, bytes, what, err);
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
    const h5q_btree1_visitor *visitor;
    h5q_map seen;
    h5q_error *err;
} walk;

static bool walk_node(walk *w, const h5q_btree1_node *parent, size_t index);

static bool walk_entry(walk *w, const h5q_btree1_node *node, size_t index) {
    h5q_cursor key = h5q_btree1_entry(node, index);
    uint64_t child = h5q_btree1_child(node, index);
    return h5q_need(&key, !h5q_map_get(&w->seen, 0, child), "a child appears twice in the tree") &&
           h5q_map_put(&w->seen, 0, child, 1, w->err) &&
           (node->level ? walk_node(w, node, index) : w->visitor->visit(w->visitor->context, &key, child));
}

static bool same_key(const h5q_btree1_node *a, size_t a_index, const h5q_btree1_node *b, size_t b_index) {
    size_t step = a->key_size + a->entries.offset_size;
    return memcmp(a->entries.bytes + a_index * step, b->entries.bytes + b_index * step, a->key_size) == 0;
}

static bool check_against_parent(const h5q_btree1_node *node, const h5q_btree1_node *parent, size_t index) {
    h5q_cursor c = node->entries;
    bool is_last = index + 1 == parent->children && parent->right == H5Q_NO_ADDRESS;
    return h5q_need(&c, same_key(node, 0, parent, index) && same_key(node, node->children, parent, index + 1),
                    "its keys disagree with its parent's") &&
           h5q_need(&c, is_last == (node->right == H5Q_NO_ADDRESS), "its sibling disagrees with its parent");
}

/* The level is a byte and falls at each step, which bounds the recursion. */
static bool walk_node(walk *w, const h5q_btree1_node *parent, size_t index) {
    h5q_buffer bytes = {0};
    h5q_btree1_node node;
    bool going = h5q_load_btree1_node(w->tree, parent ? h5q_btree1_child(parent, index) : w->tree->root,
                                      parent ? parent->level : 0, &bytes, &node, w->err);
    if (going && parent && w->visitor->is_strict) going = check_against_parent(&node, parent, index);
    for (size_t i = 0; going && i < node.children; i++)
        going = walk_entry(w, &node, i) || h5q_step_over(w->visitor->damage, w->err);
    h5q_buffer_free(&bytes);
    return going;
}

bool h5q_walk_btree1(const h5q_btree1 *tree, const h5q_btree1_visitor *visitor, h5q_error *err) {
    walk w = {.tree = tree, .visitor = visitor, .err = err};
    bool walked = walk_node(&w, NULL, 0) || h5q_step_over(visitor->damage, err);
    h5q_map_free(&w.seen);
    return walked;
}
