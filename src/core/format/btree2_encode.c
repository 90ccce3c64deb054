#include "core/format/encoders.h"

#include <assert.h>

/* libhdf5's choices for the indexes of links, attributes and huge objects. */
enum { NODE_SIZE = 512 };
enum { MOST_CHILDREN = H5Q_LARGEST_NEW_NODE / H5Q_NEW_OFFSET_SIZE, HEADER_SIZE = 38 };

h5q_btree2 h5q_new_btree2(h5q_btree2_kind kind, size_t record_size, unsigned offset_size) {
    h5q_btree2 tree = {.address = H5Q_NO_ADDRESS,
                       .kind = kind,
                       .node_size = NODE_SIZE,
                       .record_size = record_size,
                       .offset_size = offset_size,
                       .split_percent = H5Q_SPLIT_PERCENT,
                       .merge_percent = H5Q_MERGE_PERCENT,
                       .root = H5Q_NO_ADDRESS};
    h5q_size_btree2_levels(&tree);
    return tree;
}

static size_t begin_block(h5q_image *out, const h5q_btree2 *tree, const char *signature) {
    size_t start = out->size;
    h5q_put_text(out, signature);
    h5q_put_u8(out, H5Q_BTREE2_VERSION);
    h5q_put_u8(out, tree->kind);
    return start;
}

void h5q_encode_btree2_node(h5q_image *out, const h5q_btree2 *tree, unsigned depth, const uint8_t *records,
                            size_t count, const h5q_btree2_pointer *children) {
    assert(count <= tree->levels[depth].capacity);
    size_t start = begin_block(out, tree, depth ? H5Q_BTREE2_INNER_SIGNATURE : H5Q_BTREE2_LEAF_SIGNATURE);
    h5q_put_bytes(out, records, count * tree->record_size);
    for (size_t i = 0; depth && i <= count; i++) {
        h5q_put_address(out, children[i].address);
        h5q_put_uint(out, tree->count_width, children[i].records);
        if (depth > 1) h5q_put_uint(out, tree->levels[depth - 1].total_width, children[i].total_records);
    }
    h5q_put_checksum(out, start);
    h5q_pad(out, start, tree->node_size);
}

void h5q_encode_btree2_header(h5q_image *out, const h5q_btree2 *tree) {
    size_t start = begin_block(out, tree, H5Q_BTREE2_HEADER_SIGNATURE);
    h5q_put_u32(out, tree->node_size);
    h5q_put_u16(out, tree->record_size);
    h5q_put_u16(out, tree->depth);
    h5q_put_u8(out, tree->split_percent);
    h5q_put_u8(out, tree->merge_percent);
    h5q_put_address(out, tree->root);
    h5q_put_u16(out, tree->root_records);
    h5q_put_length(out, tree->total_records);
    h5q_put_checksum(out, start);
}

/* The subtree has as few nodes as will hold its records, and those spread evenly. */
static h5q_btree2_pointer encode_subtree(h5q_image *out, const h5q_btree2 *tree, unsigned depth,
                                         const uint8_t *records, size_t count) {
    h5q_btree2_pointer node = {.records = count, .total_records = count, .depth = depth};
    h5q_btree2_pointer children[MOST_CHILDREN];
    uint8_t separators[H5Q_LARGEST_NEW_NODE];
    if (depth > 0) {
        /* One record stays in this node between each two children. */
        size_t child_count = h5q_divide_up(count + 1, tree->levels[depth - 1].most_under + 1);
        assert(child_count >= 2 && child_count <= MOST_CHILDREN);
        node.records = child_count - 1;
        size_t below = count - node.records;
        for (size_t i = 0; i < child_count; i++) {
            size_t share = below / child_count + (i < below % child_count);
            children[i] = encode_subtree(out, tree, depth - 1, records, share);
            records += share * tree->record_size;
            if (i == node.records) break;
            memcpy(separators + i * tree->record_size, records, tree->record_size);
            records += tree->record_size;
        }
        records = separators;
    }
    node.address = h5q_begin_block(out, tree->node_size);
    h5q_encode_btree2_node(out, tree, depth, records, node.records, children);
    h5q_end_block(out, node.address);
    return node;
}

uint64_t h5q_encode_btree2(h5q_image *out, h5q_btree2_kind kind, const h5q_image *records, size_t count) {
    return h5q_encode_sized_btree2(out, kind, NODE_SIZE, records, count);
}

uint64_t h5q_encode_sized_btree2(h5q_image *out, h5q_btree2_kind kind, size_t node_size,
                                 const h5q_image *records, size_t count) {
    assert(node_size <= H5Q_LARGEST_NEW_NODE);
    if (!h5q_ok(out->err)) return H5Q_NO_ADDRESS;
    h5q_btree2 tree = h5q_new_btree2(kind, records->size / count, h5q_offset_size(out));
    tree.node_size = (uint32_t)node_size;
    h5q_size_btree2_levels(&tree);
    while (tree.levels[tree.depth].most_under < count) {
        assert(tree.depth < H5Q_BTREE2_MAX_DEPTH);
        tree.depth++;
        h5q_size_btree2_levels(&tree);
    }
    h5q_btree2_pointer root = encode_subtree(out, &tree, tree.depth, records->bytes, count);
    tree.root = root.address;
    tree.root_records = root.records;
    tree.total_records = count;
    uint64_t address = h5q_begin_block(out, HEADER_SIZE);
    h5q_encode_btree2_header(out, &tree);
    return address;
}
