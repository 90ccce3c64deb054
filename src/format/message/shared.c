#include "format/message/shared.h"

#include "base/checksum.h"
#include "format/btree2.h"
#include "format/fractal_heap.h"

enum { IN_SHARED_HEAP = 1, HEAP_ID_SIZE = 8, MOST_HOPS = 4 };

bool h5q_read_shared_table(h5q_address_space *v, h5q_cursor *message) {
    h5q_version_byte(message, 0, 0);
    uint64_t address = h5q_address(message);
    unsigned count = h5q_u8(message);
    if (!h5q_need(message, count <= H5Q_SHARED_INDEXES, "too many shared message indexes")) return false;
    uint8_t bytes[8 + H5Q_SHARED_INDEXES * 80];
    h5q_cursor c = h5q_peek(v, address, bytes, sizeof bytes, "shared message table", message->err);
    h5q_signature(&c, "SMTB");
    h5q_shared_index indexes[H5Q_SHARED_INDEXES] = {0};
    for (unsigned i = 0; i < count; i++) {
        h5q_skip(&c, 1); /* version */
        indexes[i].is_btree = h5q_u8(&c);
        indexes[i].message_types = h5q_u16(&c);
        h5q_skip(&c, 8); /* when to share, and when to change the kind of index */
        indexes[i].count = h5q_u16(&c);
        indexes[i].index_address = h5q_address(&c);
        indexes[i].heap_address = h5q_address(&c);
    }
    if (h5q_checksum(&c)) memcpy(v->shared, indexes, sizeof indexes);
    return h5q_ok(c.err);
}

/* A record is a kind and a hash, then a count and a heap id, or else a place in an object header. */
static bool verify_list(const h5q_address_space *v, const h5q_shared_index *index, h5q_error *err) {
    uint64_t record_size = 9 + h5q_max(HEAP_ID_SIZE, v->info.offset_size);
    h5q_buffer bytes = {0};
    h5q_cursor c =
        h5q_load(v, index->index_address, 8 + index->count * record_size, &bytes, "shared message list", err);
    bool sound = h5q_signature(&c, "SMLI") && h5q_trailing_checksum(&c);
    h5q_buffer_free(&bytes);
    return sound;
}

bool h5q_verify_shared_index(const h5q_address_space *v, const h5q_shared_index *index, h5q_damage *damage,
                             h5q_error *err) {
    if (!index->message_types || index->index_address == H5Q_NO_ADDRESS) return true;
    return (index->is_btree ? h5q_verify_btree2(v, index->index_address, H5Q_BTREE2_SHARED, damage, err)
                            : verify_list(v, index, err) || h5q_step_over(damage, err)) &&
           h5q_verify_fractal_heap(v, index->heap_address, damage, err);
}

static uint64_t heap_of(const h5q_address_space *v, h5q_message_type type) {
    if (type == H5Q_MESSAGE_OLD_FILL) type = H5Q_MESSAGE_FILL;
    for (unsigned i = 0; i < H5Q_SHARED_INDEXES; i++)
        if (v->shared[i].message_types >> type & 1) return v->shared[i].heap_address;
    return H5Q_NO_ADDRESS;
}

bool h5q_follow_shared_id(const h5q_address_space *v, h5q_arena *arena, h5q_message_type type,
                          h5q_cursor *c) {
    h5q_cursor id = h5q_subcursor(c, HEAP_ID_SIZE, "shared message");
    uint64_t address = heap_of(v, type);
    if (!h5q_need(&id, address != H5Q_NO_ADDRESS, "the file has no heap for its type")) return false;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(v, address, c->err);
    if (!heap) return false;
    *c = h5q_fractal_object(heap, &id, c->what);
    if (h5q_ok(c->err)) c->bytes = (const uint8_t *)h5q_arena_copy(arena, c->bytes, c->size, c->err);
    h5q_close_fractal_heap(heap);
    return h5q_ok(c->err);
}

static const h5q_message *message_of_owner(const h5q_address_space *v, h5q_arena *arena,
                                           h5q_message_type type, h5q_cursor *c, uint64_t owner) {
    h5q_header header;
    if (!h5q_ok(c->err) || !h5q_read_header(v, owner, arena, &header, c->err)) return NULL;
    if (!header.first[type] && header.loss) *c->err = *header.loss;
    h5q_need(c, header.first[type], "is shared with an object that has none");
    return header.first[type];
}

bool h5q_follow_shared(const h5q_address_space *v, h5q_arena *arena, h5q_message_type type, h5q_cursor *c,
                       uint64_t *committed) {
    for (unsigned hops = 0; h5q_need(c, hops < MOST_HOPS, "shared messages form a cycle"); hops++) {
        unsigned version = h5q_version_byte(c, 1, 3), place = h5q_u8(c);
        if (version == 3 && place == IN_SHARED_HEAP) return h5q_follow_shared_id(v, arena, type, c);
        if (version == 1) h5q_skip(c, 6 + c->length_size);
        uint64_t owner = h5q_address(c);
        const h5q_message *message = message_of_owner(v, arena, type, c, owner);
        if (!message) return false;
        if (committed) *committed = owner;
        *c = h5q_message_cursor(v, type, message, c->err);
        if (!(message->flags & H5Q_SHARED_FLAG)) return true;
    }
    return false;
}
