/* Chunks in a version 2 B-tree (specification VII.E). A record is:
 *
 *     address (O), if filtered the stored size and the filter mask (4), the cell (8 for each dimension) */
#include "core/format/btree2.h"
#include "core/format/index/kinds.h"

typedef struct {
    h5q_index index;
    h5q_btree2 tree;
    size_t record_size;     /* without the cell */
    const uint64_t *wanted; /* the cell that a search seeks, or that a walk met last */
    uint64_t previous[H5Q_MAX_RANK];
    const h5q_chunk_visitor *visitor;
} btree2_index;

static bool open_tree(h5q_index *index, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    const h5q_chunk_grid *grid = index->grid;
    h5q_btree2_kind kind = grid->filtered ? H5Q_BTREE2_CHUNKS_FILTERED : H5Q_BTREE2_CHUNKS;
    if (!h5q_open_btree2(grid->space, grid->layout->address, kind, &b->tree, err)) return false;
    b->record_size =
        b->tree.record_size - h5q_min(b->tree.record_size, H5Q_COORDINATE_SIZE * (size_t)grid->shape->rank);
    return true;
}

static int compare_cell(const void *key, h5q_cursor record) {
    const btree2_index *b = key;
    h5q_skip(&record, b->record_size);
    int order = 0;
    for (unsigned d = 0; d < b->index.grid->shape->rank && !order; d++)
        order = h5q_compare(h5q_u64(&record), b->wanted[d]);
    return order;
}

static bool find(h5q_index *index, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    h5q_cursor c;
    b->wanted = cell;
    if (h5q_search_btree2(&b->tree, &index->nodes, compare_cell, b, &c, err)) {
        h5q_decode_chunk_record(index, &c, b->record_size, record);
        h5q_need(&c, record->address != H5Q_NO_ADDRESS, "a chunk has no address");
    }
    return h5q_ok(err);
}

static void plan_search(h5q_index *index, const uint64_t *cell, h5q_index_plan *plan, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    h5q_extent node;
    b->wanted = cell;
    if (h5q_plan_btree2_search(&b->tree, &index->nodes, compare_cell, b, plan->step, &node, err))
        h5q_plan_block(plan, node.offset, node.size);
}

/* A search would miss a record that is out of order, and its chunk would read as the fill value. */
static bool visit_record(void *context, h5q_cursor *c) {
    btree2_index *b = context;
    const h5q_chunk_grid *grid = b->index.grid;
    bool in_order = !b->wanted || compare_cell(b, *c) > 0;
    h5q_chunk_record record;
    h5q_decode_chunk_record(&b->index, c, b->record_size, &record);
    for (unsigned d = 0; d < grid->shape->rank; d++) {
        b->previous[d] = h5q_u64(c);
        h5q_need(c, b->previous[d] <= grid->shape->max_dims[d] / grid->layout->chunk_dims[d],
                 "a chunk is off the grid");
    }
    b->wanted = h5q_ok(c->err) ? b->previous : NULL;
    return h5q_need(c, in_order, "the chunks are out of order") &&
           h5q_need(c, record.address != H5Q_NO_ADDRESS, "a chunk has no address") &&
           b->visitor->visit(b->visitor->context, b->previous, &record, c->err);
}

static bool walk(h5q_index *index, const h5q_chunk_visitor *visitor, h5q_error *err) {
    btree2_index *b = (btree2_index *)index;
    b->visitor = visitor;
    b->wanted = NULL;
    return h5q_walk_btree2(
        &b->tree, &(h5q_btree2_visitor){.visit = visit_record, .context = b, .damage = visitor->damage}, err);
}

const h5q_index_ops h5q_btree2_index = {
    .size = sizeof(btree2_index), .open = open_tree, .find = find, .walk = walk, .plan = plan_search};
