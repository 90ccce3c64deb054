#include "core/format/btree1.h"

static const char what[] = "B-tree node";

static uint64_t most_children(const h5q_btree1 *tree) {
    const h5q_file_info *info = &tree->space->info;
    return 2 * (uint64_t)(tree->kind == H5Q_BTREE1_GROUP ? info->group_node_k : info->chunk_node_k);
}

static uint64_t entries_size(const h5q_btree1 *tree, uint64_t children) {
    return children * (tree->key_size + tree->space->info.offset_size) + tree->key_size;
}

uint64_t h5q_btree1_node_size(const h5q_btree1 *tree) {
    return H5Q_BTREE1_FIXED_SIZE + 2 * (uint64_t)tree->space->info.offset_size +
           entries_size(tree, most_children(tree));
}

/* Address 0 is the superblock's, so a writer that stores it means that there is no sibling. */
static uint64_t decode_sibling(h5q_cursor *c) {
    uint64_t address = h5q_address(c);
    return address ? address : H5Q_NO_ADDRESS;
}

bool h5q_load_btree1_node(const h5q_btree1 *tree, uint64_t address, unsigned parent_level, h5q_buffer *bytes,
                          h5q_btree1_node *node, h5q_error *err) {
    uint8_t prefix[H5Q_BTREE1_FIXED_SIZE + 2 * H5Q_WIDEST_FIELD];
    h5q_cursor c = h5q_peek(tree->space, address, prefix, sizeof prefix, what, err);
    h5q_signature(&c, H5Q_BTREE1_SIGNATURE);
    h5q_need(&c, h5q_u8(&c) == tree->kind, "belongs to another kind of tree");
    node->address = address;
    node->level = h5q_u8(&c);
    node->children = h5q_u16(&c);
    node->left = decode_sibling(&c);
    node->right = decode_sibling(&c);
    node->key_size = tree->key_size;
    h5q_need(&c, !parent_level || node->level + 1 == parent_level, "has the wrong level");
    if (!h5q_need(&c, node->children || !(parent_level || node->level), "is empty")) return false;
    if (node->children > most_children(tree))
        h5q_warn_at(tree->space, tree->root, "B-tree", "a node has more children than the superblock allows");
    h5q_claim(tree->space, address, h5q_btree1_node_size(tree));
    node->entries =
        h5q_load(tree->space, address + c.position, entries_size(tree, node->children), bytes, what, err);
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

static void list_children(const h5q_btree1 *tree, const h5q_btree1_node *node, uint64_t item_size,
                          h5q_vector *extents) {
    uint64_t size = node->level ? h5q_btree1_node_size(tree) : item_size;
    for (size_t i = 0; size && i < node->children && h5q_may_plan_more(extents, size); i++)
        h5q_add_extent(extents, h5q_btree1_child(node, i), size);
}

/* The first fault ends it, as the walk that follows will meet and report that. */
void h5q_prefetch_btree1(const h5q_btree1 *tree, const h5q_btree1_node *top, uint64_t item_size) {
    if (!h5q_wants_prefetch(tree->space)) return;
    h5q_error err;
    h5q_clear(&err);
    h5q_buffer bytes = {0};
    h5q_vector extents = {0};
    list_children(tree, top, item_size, &extents);
    for (unsigned parent_level = top->level; extents.count; parent_level--) {
        h5q_prefetch(tree->space, extents.items, extents.count, H5Q_METADATA);
        h5q_vector below = {0};
        bool has_more_below = parent_level > 1 || (parent_level == 1 && item_size);
        for (size_t i = 0; has_more_below && i < extents.count && h5q_ok(&err); i++) {
            h5q_btree1_node node;
            uint64_t address = ((const h5q_extent *)extents.items)[i].offset;
            if (h5q_load_btree1_node(tree, address, parent_level, &bytes, &node, &err))
                list_children(tree, &node, item_size, &below);
        }
        h5q_vector_free(&extents);
        extents = below;
    }
    h5q_buffer_free(&bytes);
}

void h5q_check_btree1_siblings(const h5q_btree1 *tree, h5q_btree1_leaves *leaves,
                               const h5q_btree1_node *leaf) {
    bool linked = leaves->has_previous
                      ? leaves->previous.right == leaf->address && leaf->left == leaves->previous.address
                      : leaf->left == H5Q_NO_ADDRESS;
    if (!linked && !leaves->has_warned) {
        h5q_warn_at(tree->space, leaf->address, what,
                    "it is not linked to its sibling, which only writers need");
        leaves->has_warned = true;
    }
    leaves->previous = *leaf;
    leaves->has_previous = true;
}
