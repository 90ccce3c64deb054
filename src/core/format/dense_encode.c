#include "core/base/checksum.h"
#include "core/format/dense.h"
#include "core/format/encoders.h"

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

static void encode_link_record(h5q_image *out, h5q_btree2_kind kind, const entry *e, const uint8_t *ids) {
    if (kind == H5Q_BTREE2_LINK_NAMES)
        h5q_put_u32(out, e->hash);
    else
        h5q_put_u64(out, e->order);
    h5q_put_bytes(out, ids + e->order * H5Q_LINK_ID_SIZE, H5Q_LINK_ID_SIZE);
}

/* The order is stored even if it is not tracked. libhdf5 still sorts by it, and so gives attributes in the
 * same order as it does from an object header. */
static void encode_attribute_record(h5q_image *out, h5q_btree2_kind kind, const entry *e,
                                    const uint8_t *ids) {
    enum { NO_FLAGS = 0 };
    h5q_put_bytes(out, ids + e->order * H5Q_ATTRIBUTE_ID_SIZE, H5Q_ATTRIBUTE_ID_SIZE);
    h5q_put_u8(out, NO_FLAGS);
    h5q_put_u32(out, e->order);
    if (kind == H5Q_BTREE2_ATTRIBUTE_NAMES) h5q_put_u32(out, e->hash);
}

static uint64_t encode_index(h5q_image *out, h5q_btree2_kind kind, const entry *entries, size_t count,
                             const uint8_t *ids) {
    h5q_image records = {.err = out->err};
    for (size_t i = 0; i < count; i++) {
        if (kind == H5Q_BTREE2_LINK_NAMES || kind == H5Q_BTREE2_LINK_ORDER)
            encode_link_record(&records, kind, &entries[i], ids);
        else
            encode_attribute_record(&records, kind, &entries[i], ids);
    }
    uint64_t address = h5q_encode_btree2(out, kind, &records, count);
    h5q_free_image(&records);
    return address;
}

void h5q_encode_dense(h5q_image *out, h5q_message_type type, const h5q_named_message *messages, size_t count,
                      h5q_entries_info *info) {
    bool of_links = type == H5Q_MESSAGE_LINK;
    h5q_image ids = {.err = out->err};
    info->heap = h5q_encode_fractal_heap(out, type, messages, count, &ids);
    entry *entries = h5q_ok(out->err) ? h5q_alloc(h5q_mul(count, sizeof *entries), out->err) : NULL;
    if (entries) {
        for (size_t i = 0; i < count; i++) {
            const char *name = messages[i].name;
            entries[i] = (entry){name, h5q_lookup3(name, strlen(name)), i};
        }
        if (info->indexes_order)
            info->order_index =
                encode_index(out, of_links ? H5Q_BTREE2_LINK_ORDER : H5Q_BTREE2_ATTRIBUTE_ORDER, entries,
                             count, ids.bytes);
        qsort(entries, count, sizeof *entries, by_hash);
        info->name_index = encode_index(out, of_links ? H5Q_BTREE2_LINK_NAMES : H5Q_BTREE2_ATTRIBUTE_NAMES,
                                        entries, count, ids.bytes);
    }
    free(entries);
    h5q_free_image(&ids);
}
