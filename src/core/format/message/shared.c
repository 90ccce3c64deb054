#include "core/format/message/shared.h"

#include "core/base/checksum.h"
#include "core/format/btree2.h"
#include "core/format/fractal_heap.h"

enum {
    TABLE_VERSION = 0,
    INDEX_VERSION = 0,
    SIGNATURE_AND_CHECKSUM = 8,
    INDEX_THRESHOLDS = 8,
    LONGEST_INDEX = 14 + 2 * 32, /* with the widest offsets */
    RECORD_PREFIX = 9,           /* a kind, a hash, and a count or a message's type and number */
    MOST_HOPS = 4
};

bool h5q_read_shared_table(h5q_address_space *space, h5q_cursor *message) {
    h5q_version_byte(message, TABLE_VERSION, TABLE_VERSION);
    uint64_t address = h5q_address(message);
    unsigned count = h5q_u8(message);
    if (!h5q_need(message, count <= H5Q_SHARED_INDEXES, "too many shared message indexes")) return false;
    uint8_t bytes[SIGNATURE_AND_CHECKSUM + H5Q_SHARED_INDEXES * LONGEST_INDEX];
    h5q_cursor c = h5q_peek(space, address, bytes, sizeof bytes, "shared message table", message->err);
    h5q_signature(&c, "SMTB");
    h5q_shared_index indexes[H5Q_SHARED_INDEXES] = {0};
    for (unsigned i = 0; i < count; i++) {
        h5q_version_byte(&c, INDEX_VERSION, INDEX_VERSION);
        indexes[i].is_btree = h5q_u8(&c);
        indexes[i].message_types = h5q_u16(&c);
        h5q_skip(&c, INDEX_THRESHOLDS);
        indexes[i].count = h5q_u16(&c);
        indexes[i].index_address = h5q_address(&c);
        indexes[i].heap_address = h5q_address(&c);
    }
    h5q_claim(space, address, c.position + H5Q_CHECKSUM_SIZE);
    if (h5q_checksum(&c)) memcpy(space->shared, indexes, sizeof indexes);
    return h5q_ok(c.err);
}

/* A record ends in a heap id or the address of a header, and has room for either. */
static bool verify_list(const h5q_address_space *space, const h5q_shared_index *index, h5q_error *err) {
    uint64_t record_size = RECORD_PREFIX + h5q_max(H5Q_SHARED_ID_SIZE, space->info.offset_size);
    h5q_buffer bytes = {0};
    h5q_cursor c = h5q_load(space, index->index_address, SIGNATURE_AND_CHECKSUM + index->count * record_size,
                            &bytes, "shared message list", err);
    bool sound = h5q_signature(&c, "SMLI") && h5q_trailing_checksum(&c);
    h5q_buffer_free(&bytes);
    return sound;
}

bool h5q_verify_shared_index(const h5q_address_space *space, const h5q_shared_index *index,
                             h5q_damage *damage, h5q_error *err) {
    if (!index->message_types || index->index_address == H5Q_NO_ADDRESS) return true;
    return (index->is_btree ? h5q_verify_btree2(space, index->index_address, H5Q_BTREE2_SHARED, damage, err)
                            : verify_list(space, index, err) || h5q_step_over(damage, err)) &&
           h5q_verify_fractal_heap(space, index->heap_address, damage, err);
}

static uint64_t heap_of(const h5q_address_space *space, h5q_message_type type) {
    if (type == H5Q_MESSAGE_OLD_FILL) type = H5Q_MESSAGE_FILL;
    for (unsigned i = 0; i < H5Q_SHARED_INDEXES; i++)
        if (space->shared[i].message_types >> type & 1) return space->shared[i].heap_address;
    return H5Q_NO_ADDRESS;
}

bool h5q_follow_shared_id(const h5q_address_space *space, h5q_arena *arena, h5q_message_type type,
                          h5q_cursor *c) {
    h5q_cursor id = h5q_subcursor(c, H5Q_SHARED_ID_SIZE, "shared message");
    uint64_t address = heap_of(space, type);
    if (!h5q_need(&id, address != H5Q_NO_ADDRESS, "the file has no heap for its type")) return false;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(space, address, c->err);
    if (!heap) return false;
    *c = h5q_fractal_object(heap, &id, c->what);
    if (h5q_ok(c->err)) c->bytes = (const uint8_t *)h5q_arena_copy(arena, c->bytes, c->size, c->err);
    h5q_close_fractal_heap(heap);
    return h5q_ok(c->err);
}

static const h5q_message *message_of_owner(const h5q_address_space *space, h5q_arena *arena,
                                           h5q_message_type type, h5q_cursor *c, uint64_t owner) {
    h5q_header header;
    if (!h5q_ok(c->err) || !h5q_read_header(space, owner, arena, &header, c->err)) return NULL;
    if (!header.first[type] && header.loss) *c->err = *header.loss;
    h5q_need(c, header.first[type], "is shared with an object that has none");
    return header.first[type];
}

bool h5q_follow_shared(const h5q_address_space *space, h5q_arena *arena, h5q_message_type type, h5q_cursor *c,
                       uint64_t *committed) {
    for (unsigned hops = 0; h5q_need(c, hops < MOST_HOPS, "shared messages form a cycle"); hops++) {
        unsigned version = h5q_version_byte(c, 1, H5Q_NEWEST_SHARED), place = h5q_u8(c);
        if (version == 3 && place == H5Q_SHARED_IN_HEAP) return h5q_follow_shared_id(space, arena, type, c);
        h5q_need(c, version < 3 || place == H5Q_SHARED_IN_HEADER, "is shared in an unknown place");
        if (version == 1) h5q_skip(c, H5Q_SHARED_1_RESERVED + c->length_size);
        uint64_t owner = h5q_address(c);
        const h5q_message *message = message_of_owner(space, arena, type, c, owner);
        if (!message) return false;
        if (committed) *committed = owner;
        *c = h5q_message_cursor(space, type, message, c->err);
        if (!(message->flags & H5Q_SHARED_FLAG)) return true;
    }
    return false;
}
