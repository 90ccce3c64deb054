/* Chunks in a version 2 B-tree: each record is a chunk record, then the chunk's position. */
#include "format/btree2.h"
#include "format/index/kinds.h"

typedef struct {
    h5q_index index;
    h5q_btree2 tree;
    size_t record_size; /* without the position */
    const uint64_t *wanted;
    const h5q_chunk_visitor *visitor;
} btree2_index;

static bool open_tree(h5q_index *index, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    const h5q_chunk_grid *grid = index->grid;
    h5q_btree2_kind kind = grid->filtered ? H5Q_BTREE2_CHUNKS_FILTERED : H5Q_BTREE2_CHUNKS;
    if (!h5q_open_btree2(grid->space, grid->layout->address, kind, &b->tree, err)) return false;
    b->record_size = b->tree.record_size - h5q_min(b->tree.record_size, 8 * (size_t)grid->shape->rank);
    return true;
}

static int compare_position(const void *key, h5q_cursor record) {
    const btree2_index *b = key;
    h5q_skip(&record, b->record_size);
    int order = 0;
    for (unsigned d = 0; d < b->index.grid->shape->rank && !order; d++)
        order = h5q_compare(h5q_u64(&record), b->wanted[d]);
    return order;
}

static bool find(h5q_index *index, const uint64_t *position, h5q_chunk_record *record, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    h5q_cursor c;
    b->wanted = position;
    if (h5q_search_btree2(&b->tree, &index->nodes, compare_position, b, &c, err))
        h5q_decode_chunk_record(index, &c, b->record_size, record);
    return h5q_ok(err);
}

static bool visit_record(void *context, h5q_cursor *c) {
    const btree2_index *b = context;
    h5q_chunk_record record;
    uint64_t position[H5Q_MAX_RANK];
    h5q_decode_chunk_record(&b->index, c, b->record_size, &record);
    for (unsigned d = 0; d < b->index.grid->shape->rank; d++) position[d] = h5q_u64(c);
    return h5q_ok(c->err) && b->visitor->visit(b->visitor->context, position, &record, c->err);
}

static bool walk(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    b->visitor = visitor;
    return h5q_walk_btree2(
        &b->tree, &(h5q_btree2_visitor){.visit = visit_record, .context = b, .damage = visitor->damage}, err);
}

const h5q_index_ops h5q_btree2_index = {sizeof(btree2_index), open_tree, find, walk, NULL};
