#include "core/format/dense.h"

#include "core/base/checksum.h"
#include "core/format/btree2.h"
#include "core/format/fractal_heap.h"
#include "core/format/message/shared.h"

typedef struct {
    uint64_t heap_offset;
    uint8_t id[H5Q_ATTRIBUTE_ID_SIZE];
    uint32_t hash, stored_order, creation_order;
    bool is_shared, shares_hash;
} record;

typedef struct {
    const h5q_dense *dense;
    h5q_fractal_heap *heap;
    uint32_t wanted_hash;
    h5q_vector records;
    bool has_wrong_hash; /* one is out of order, or is not that of its name */
} gathering;

static bool of_links(const h5q_dense *dense) {
    return dense->type == H5Q_MESSAGE_LINK;
}

static size_t id_size(const h5q_dense *dense) {
    return of_links(dense) ? H5Q_LINK_ID_SIZE : H5Q_ATTRIBUTE_ID_SIZE;
}

static bool open_name_index(const h5q_dense *dense, h5q_btree2 *tree, h5q_error *err) {
    return h5q_open_btree2(dense->space, dense->name_index, h5q_name_index_kind(dense->type), tree, err);
}

h5q_dense_record h5q_decode_dense_record(h5q_btree2_kind kind, h5q_cursor *c) {
    h5q_dense_record r = {0};
    bool is_link = kind == H5Q_BTREE2_LINK_NAMES || kind == H5Q_BTREE2_LINK_ORDER;
    if (kind == H5Q_BTREE2_LINK_NAMES) r.hash = h5q_u32(c);
    if (kind == H5Q_BTREE2_LINK_ORDER) r.creation_order = h5q_u64(c);
    h5q_cursor id = h5q_subcursor(c, is_link ? H5Q_LINK_ID_SIZE : H5Q_ATTRIBUTE_ID_SIZE, "heap id");
    if (id.bytes) memcpy(r.id, id.bytes, id.size);
    if (is_link) return r;
    r.flags = h5q_u8(c);
    r.creation_order = h5q_u32(c);
    if (kind == H5Q_BTREE2_ATTRIBUTE_NAMES) r.hash = h5q_u32(c);
    return r;
}

uint64_t h5q_dense_key(h5q_btree2_kind kind, const uint8_t *bytes) {
    enum { ORDER_AT = H5Q_ATTRIBUTE_ID_SIZE + 1, HASH_AT = ORDER_AT + sizeof(uint32_t) };
    switch (kind) {
    case H5Q_BTREE2_LINK_NAMES: return h5q_load_le(bytes, sizeof(uint32_t));
    case H5Q_BTREE2_LINK_ORDER: return h5q_load_le(bytes, sizeof(uint64_t));
    case H5Q_BTREE2_ATTRIBUTE_NAMES: return h5q_load_le(bytes + HASH_AT, sizeof(uint32_t));
    default: return h5q_load_le(bytes + ORDER_AT, sizeof(uint32_t));
    }
}

static record decode_record(const gathering *g, h5q_cursor *c) {
    h5q_dense_record stored = h5q_decode_dense_record(h5q_name_index_kind(g->dense->type), c);
    record r = {.hash = stored.hash,
                .creation_order = (uint32_t)stored.creation_order,
                .is_shared = stored.flags & H5Q_SHARED_FLAG};
    memcpy(r.id, stored.id, sizeof r.id);
    h5q_cursor id = {.bytes = r.id, .size = id_size(g->dense), .what = "heap id", .err = c->err};
    r.heap_offset = h5q_fractal_offset(g->heap, id);
    return r;
}

static int compare_hash(const void *key, h5q_cursor c) {
    const gathering *g = key;
    return h5q_compare(decode_record(g, &c).hash, g->wanted_hash);
}

static bool gather_record(void *context, h5q_cursor *c) {
    gathering *g = context;
    record found = decode_record(g, c);
    found.stored_order = (uint32_t)g->records.count;
    record *kept = h5q_ok(c->err) ? h5q_vector_push(&g->records, sizeof *kept, c->err) : NULL;
    if (!kept) return false;
    *kept = found;
    if (g->records.count == 1) return true;
    record *previous = kept - 1;
    if (previous->hash == kept->hash) previous->shares_hash = kept->shares_hash = true;
    if (previous->hash > kept->hash) g->has_wrong_hash = true;
    return true;
}

static int by_heap_offset(const void *a, const void *b) {
    return h5q_compare(((const record *)a)->heap_offset, ((const record *)b)->heap_offset);
}

static bool visit_record(gathering *g, const record *r, h5q_error *err) {
    const h5q_dense *dense = g->dense;
    const char *what = of_links(dense) ? "link" : "attribute";
    h5q_arena shared_body = {.budget = dense->space->options->max_header_bytes};
    h5q_cursor c =
        h5q_cursor_at(dense->space, dense->name_index, (h5q_span){r->id, id_size(dense)}, what, err);
    if (r->is_shared)
        h5q_follow_shared_id(dense->space, &shared_body, dense->type, &c);
    else
        c = h5q_fractal_object(g->heap, &c, what);
    const char *name =
        dense->add(dense->context, &c, (h5q_place){r->stored_order, r->creation_order, r->shares_hash});
    if (name && h5q_lookup3(name, strlen(name)) != r->hash) g->has_wrong_hash = true;
    h5q_arena_free(&shared_body);
    return name;
}

bool h5q_count_dense(const h5q_dense *dense, uint64_t *count, h5q_error *err) {
    h5q_btree2 names;
    if (!open_name_index(dense, &names, err)) return false;
    *count = names.total_records;
    return true;
}

bool h5q_walk_dense(const h5q_dense *dense, h5q_error *err) {
    h5q_extent headers[] = {{dense->heap, h5q_fractal_header_size(&dense->space->info)},
                            {dense->name_index, H5Q_BTREE2_LARGEST_HEADER}};
    h5q_prefetch(dense->space, headers, 2, H5Q_METADATA);
    gathering g = {.dense = dense, .heap = h5q_open_fractal_heap(dense->space, dense->heap, err)};
    if (dense->only) g.wanted_hash = h5q_lookup3(dense->only, strlen(dense->only));
    h5q_btree2 tree;
    h5q_btree2_visitor visitor = {gather_record, &g, dense->only ? compare_hash : NULL, &g, dense->damage};
    bool going = g.heap && open_name_index(dense, &tree, err) && h5q_walk_btree2(&tree, &visitor, err);
    if (going && !dense->only) h5q_prefetch_fractal_heap(g.heap);

    h5q_vector_sort(&g.records, sizeof(record), by_heap_offset);
    for (size_t i = 0; going && i < g.records.count; i++)
        going =
            visit_record(&g, (const record *)g.records.items + i, err) || h5q_step_over(dense->damage, err);
    if (g.has_wrong_hash)
        h5q_warn_at(dense->space, dense->name_index, "name index",
                    "its hashes disagree with the names, so a search by name may fail");
    h5q_vector_free(&g.records);
    h5q_close_fractal_heap(g.heap);
    return going;
}

/* A shared attribute lies in another heap, so the heap of attributes may count fewer. A writer may be between
 * two of these structures, so the counts of an open file prove nothing. */
static void compare_counts(const h5q_dense *dense, h5q_btree2_kind order_kind) {
    h5q_error ignored; /* verifying or listing tells of that */
    h5q_btree2 names, orders;
    if (h5q_may_be_changing(dense->space) || !open_name_index(dense, &names, h5q_clear(&ignored))) return;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(dense->space, dense->heap, &ignored);
    if (!heap) return;
    uint64_t objects = h5q_fractal_object_count(heap);
    h5q_close_fractal_heap(heap);
    if (objects > names.total_records || (of_links(dense) && objects < names.total_records))
        h5q_warn_at(dense->space, dense->name_index, "name index", "it and its heap differ in their counts");
    if (h5q_open_btree2(dense->space, dense->order_index, order_kind, &orders, &ignored) &&
        orders.total_records != names.total_records)
        h5q_warn_at(dense->space, dense->name_index, "name index",
                    "it and the index of creation order differ in their counts");
}

bool h5q_verify_dense(const h5q_dense *dense, h5q_error *err) {
    h5q_btree2_kind order_kind = h5q_order_index_kind(dense->type);
    compare_counts(dense, order_kind);
    return h5q_verify_fractal_heap(dense->space, dense->heap, dense->damage, err) &&
           h5q_verify_btree2(dense->space, dense->order_index, order_kind, dense->damage, err);
}
