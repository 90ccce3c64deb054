#include "format/dense.h"

#include "base/checksum.h"
#include "format/btree2.h"
#include "format/fractal_heap.h"
#include "format/message/shared.h"

enum { LINK_ID_SIZE = 7, ATTRIBUTE_ID_SIZE = 8 };

typedef struct {
    uint64_t position; /* in the heap */
    uint8_t id[ATTRIBUTE_ID_SIZE];
    uint32_t stored_order, creation_order;
    bool shared;
} record;

typedef struct {
    const h5q_dense *dense;
    h5q_fractal_heap *heap;
    uint32_t hash;
    h5q_vector records;
} gathering;

static size_t id_size(const h5q_dense *dense) {
    return dense->type == H5Q_MESSAGE_LINK ? LINK_ID_SIZE : ATTRIBUTE_ID_SIZE;
}

/* A link's record is hash, id. An attribute's is id, flags, creation order, hash. */
static int compare_hash(const void *key, h5q_cursor c) {
    const gathering *g = key;
    if (g->dense->type == H5Q_MESSAGE_ATTRIBUTE) h5q_skip(&c, ATTRIBUTE_ID_SIZE + 5);
    return h5q_compare(h5q_u32(&c), g->hash);
}

static bool gather_record(void *context, h5q_cursor *c) {
    gathering *g = context;
    bool of_link = g->dense->type == H5Q_MESSAGE_LINK;
    if (of_link) h5q_skip(c, 4);
    h5q_cursor id = h5q_subcursor(c, id_size(g->dense), "heap id");
    record found = {.position = h5q_fractal_position(g->heap, id),
                    .stored_order = (uint32_t)g->records.count};
    if (!of_link) {
        found.shared = h5q_u8(c) & H5Q_SHARED_FLAG;
        found.creation_order = h5q_u32(c);
    }
    record *kept = h5q_ok(c->err) ? h5q_vector_push(&g->records, sizeof *kept, c->err) : NULL;
    if (!kept) return false;
    memcpy(found.id, id.bytes, id.size);
    *kept = found;
    return true;
}

static int by_position(const void *a, const void *b) {
    return h5q_compare(((const record *)a)->position, ((const record *)b)->position);
}

static bool visit_record(const gathering *g, const record *r, h5q_error *err) {
    const h5q_dense *dense = g->dense;
    const char *what = dense->type == H5Q_MESSAGE_LINK ? "link" : "attribute";
    h5q_arena shared_body = {.budget = dense->space->options->max_header_bytes};
    h5q_cursor c =
        h5q_cursor_at(dense->space, dense->name_index, (h5q_span){r->id, id_size(dense)}, what, err);
    if (r->shared)
        h5q_follow_shared_id(dense->space, &shared_body, dense->type, &c);
    else
        c = h5q_fractal_object(g->heap, &c, what);
    bool added = dense->add(dense->context, &c, (h5q_place){r->stored_order, r->creation_order});
    h5q_arena_free(&shared_body);
    return added;
}

static bool gather_and_visit(gathering *g, h5q_error *err) {
    const h5q_dense *dense = g->dense;
    h5q_btree2 tree;
    h5q_btree2_kind kind =
        dense->type == H5Q_MESSAGE_LINK ? H5Q_BTREE2_LINK_NAMES : H5Q_BTREE2_ATTRIBUTE_NAMES;
    h5q_btree2_visitor visitor = {gather_record, g, dense->only ? compare_hash : NULL, g, dense->damage};
    if (!h5q_open_btree2(dense->space, dense->name_index, kind, &tree, err) ||
        !h5q_walk_btree2(&tree, &visitor, err))
        return false;
    h5q_vector_sort(&g->records, sizeof(record), by_position);
    for (size_t i = 0; i < g->records.count; i++)
        if (!visit_record(g, (const record *)g->records.items + i, err) && !h5q_step_over(dense->damage, err))
            return false;
    return true;
}

bool h5q_walk_dense(const h5q_dense *dense, h5q_error *err) {
    gathering g = {.dense = dense, .heap = h5q_open_fractal_heap(dense->space, dense->heap, err)};
    if (dense->only) g.hash = h5q_lookup3(dense->only, strlen(dense->only));
    bool walked = g.heap && gather_and_visit(&g, err);
    h5q_vector_free(&g.records);
    h5q_close_fractal_heap(g.heap);
    return walked;
}
