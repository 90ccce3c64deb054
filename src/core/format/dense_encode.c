#include "core/base/checksum.h"
#include "core/format/dense.h"
#include "core/format/encoders.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    uint32_t hash;
    size_t order; /* of creation, and so the place of its id */
} entry;

static int by_hash(const void *first, const void *second) {
    const entry *a = first, *b = second;
    return a->hash != b->hash ? h5q_compare(a->hash, b->hash) : strcmp(a->name, b->name);
}

void h5q_encode_dense_record(h5q_image *out, h5q_btree2_kind kind, const h5q_dense_record *record) {
    bool is_link = kind == H5Q_BTREE2_LINK_NAMES || kind == H5Q_BTREE2_LINK_ORDER;
    if (kind == H5Q_BTREE2_LINK_NAMES) h5q_put_u32(out, record->hash);
    if (kind == H5Q_BTREE2_LINK_ORDER) h5q_put_u64(out, record->creation_order);
    h5q_put_bytes(out, record->id, is_link ? H5Q_LINK_ID_SIZE : H5Q_ATTRIBUTE_ID_SIZE);
    if (is_link) return;
    h5q_put_u8(out, record->flags);
    h5q_put_u32(out, record->creation_order);
    if (kind == H5Q_BTREE2_ATTRIBUTE_NAMES) h5q_put_u32(out, record->hash);
}

/* An attribute's order is stored even if it is not tracked. libhdf5 still sorts by it, and so gives
 * attributes in the same order as it does from an object header. */
static uint64_t encode_index(h5q_image *out, h5q_btree2_kind kind, const entry *entries, size_t count,
                             const h5q_image *ids) {
    assert(count > 0);
    size_t id_size = ids->size / count;
    h5q_image records = h5q_image_like(out);
    for (size_t i = 0; i < count; i++) {
        h5q_dense_record record = {.creation_order = entries[i].order, .hash = entries[i].hash};
        memcpy(record.id, ids->bytes + entries[i].order * id_size, id_size);
        h5q_encode_dense_record(&records, kind, &record);
    }
    uint64_t address = h5q_encode_btree2(out, kind, &records, count);
    h5q_free_image(&records);
    return address;
}

void h5q_encode_dense(h5q_image *out, h5q_message_type type, const h5q_named_message *messages, size_t count,
                      h5q_entries_info *info) {
    h5q_image ids = {.err = out->err};
    info->heap = h5q_encode_fractal_heap(out, type, messages, count, &ids);
    entry *entries = h5q_ok(out->err) ? h5q_alloc(h5q_mul(count, sizeof *entries), out->err) : NULL;
    if (entries) {
        for (size_t i = 0; i < count; i++) {
            const char *name = messages[i].name;
            entries[i] = (entry){name, h5q_lookup3(name, strlen(name)), i};
        }
        if (info->indexes_order)
            info->order_index = encode_index(out, h5q_order_index_kind(type), entries, count, &ids);
        qsort(entries, count, sizeof *entries, by_hash);
        info->name_index = encode_index(out, h5q_name_index_kind(type), entries, count, &ids);
    }
    free(entries);
    h5q_free_image(&ids);
}
