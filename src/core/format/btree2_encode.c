/* A whole tree is built at once, with as few nodes as will hold its records and those spread evenly. */
#include "core/format/encoders.h"

#include <assert.h>

/* libhdf5's choices for the indexes of links, attributes and huge objects. */
enum { NODE_SIZE = 512, SPLIT_PERCENT = 100, MERGE_PERCENT = 40 };
enum { MOST_CHILDREN = NODE_SIZE / H5Q_NEW_OFFSET_SIZE };

typedef struct {
    h5q_image *out;
    h5q_btree2_kind kind;
    size_t record_size;
    unsigned count_width;
    uint64_t most_under[H5Q_BTREE2_MAX_DEPTH + 1]; /* the records in and below a full node, by its depth */
} tree;

typedef struct {
    uint64_t address;
    size_t records, total_records;
} pointer;

static unsigned total_width(const tree *t, unsigned depth) {
    return depth ? h5q_width_of(t->most_under[depth]) : 0;
}

/* Returns the depth of the root. */
static unsigned size_levels(tree *t, size_t count) {
    enum { ROOM = NODE_SIZE - H5Q_BTREE2_NODE_OVERHEAD };
    t->most_under[0] = ROOM / t->record_size;
    t->count_width = h5q_width_of(t->most_under[0]);
    unsigned depth = 0;
    for (; t->most_under[depth] < count; depth++) {
        assert(depth < H5Q_BTREE2_MAX_DEPTH);
        size_t pointer_size = H5Q_NEW_OFFSET_SIZE + t->count_width + total_width(t, depth);
        uint64_t capacity = (ROOM - pointer_size) / (t->record_size + pointer_size);
        t->most_under[depth + 1] = (capacity + 1) * t->most_under[depth] + capacity;
    }
    return depth;
}

static size_t begin_block(const tree *t, const char *signature) {
    size_t start = t->out->size;
    h5q_put_text(t->out, signature);
    h5q_put_u8(t->out, H5Q_BTREE2_VERSION);
    h5q_put_u8(t->out, t->kind);
    return start;
}

static uint64_t end_node(const tree *t, size_t start) {
    h5q_put_checksum(t->out, start);
    h5q_pad(t->out, start, NODE_SIZE);
    return t->out->origin + start;
}

static pointer encode_subtree(const tree *t, unsigned depth, const uint8_t *records, size_t count) {
    if (depth == 0) {
        size_t start = begin_block(t, H5Q_BTREE2_LEAF_SIGNATURE);
        h5q_put_bytes(t->out, records, count * t->record_size);
        return (pointer){end_node(t, start), count, count};
    }
    /* One record stays in this node between each two children. */
    size_t child_count = h5q_divide_up(count + 1, t->most_under[depth - 1] + 1);
    assert(child_count >= 2 && child_count <= MOST_CHILDREN);
    size_t below = count - (child_count - 1), done = 0;
    pointer children[MOST_CHILDREN];
    for (size_t i = 0; i < child_count; i++) {
        size_t share = below / child_count + (i < below % child_count);
        children[i] = encode_subtree(t, depth - 1, records + done * t->record_size, share);
        done += share + 1;
    }

    size_t start = begin_block(t, H5Q_BTREE2_INNER_SIGNATURE);
    for (size_t i = 0; i + 1 < child_count; i++) {
        records += children[i].total_records * t->record_size;
        h5q_put_bytes(t->out, records, t->record_size);
        records += t->record_size;
    }
    for (size_t i = 0; i < child_count; i++) {
        h5q_put_address(t->out, children[i].address);
        h5q_put_uint(t->out, t->count_width, children[i].records);
        if (depth > 1) h5q_put_uint(t->out, total_width(t, depth - 1), children[i].total_records);
    }
    return (pointer){end_node(t, start), child_count - 1, count};
}

uint64_t h5q_encode_btree2(h5q_image *out, h5q_btree2_kind kind, const h5q_image *records, size_t count) {
    if (!h5q_ok(out->err)) return H5Q_NO_ADDRESS;
    tree t = {.out = out, .kind = kind, .record_size = records->size / count};
    unsigned depth = size_levels(&t, count);
    pointer root = encode_subtree(&t, depth, records->bytes, count);

    size_t start = begin_block(&t, H5Q_BTREE2_HEADER_SIGNATURE);
    h5q_put_u32(out, NODE_SIZE);
    h5q_put_u16(out, t.record_size);
    h5q_put_u16(out, depth);
    h5q_put_u8(out, SPLIT_PERCENT);
    h5q_put_u8(out, MERGE_PERCENT);
    h5q_put_address(out, root.address);
    h5q_put_u16(out, root.records);
    h5q_put_length(out, count);
    h5q_put_checksum(out, start);
    return out->origin + start;
}
