#include "format/object_header.h"

#include "base/checksum.h"
#include "base/map.h"
#include "format/message/shared.h"

enum {
    LONGEST_PREFIX = 34,
    FLAG_SIZE_WIDTH = 0x03,
    FLAG_TRACKS_ORDER = 0x04,
    FLAG_PHASE_LIMITS = 0x10,
    FLAG_TIMES = 0x20,
    MESSAGE_FLAG_MUST_UNDERSTAND = 0x80
};

typedef struct {
    h5q_header *header;
    unsigned version;
    h5q_message *last[H5Q_MESSAGE_TYPES];
} header_reader;

static const char *const message_names[H5Q_MESSAGE_TYPES] = {
    [H5Q_MESSAGE_DATASPACE] = "dataspace",
    [H5Q_MESSAGE_LINK_INFO] = "link information",
    [H5Q_MESSAGE_DATATYPE] = "datatype",
    [H5Q_MESSAGE_OLD_FILL] = "fill value",
    [H5Q_MESSAGE_FILL] = "fill value",
    [H5Q_MESSAGE_LINK] = "link",
    [H5Q_MESSAGE_EXTERNAL] = "external file list",
    [H5Q_MESSAGE_LAYOUT] = "layout",
    [H5Q_MESSAGE_PIPELINE] = "filter pipeline",
    [H5Q_MESSAGE_ATTRIBUTE] = "attribute",
    [H5Q_MESSAGE_COMMENT] = "comment",
    [H5Q_MESSAGE_CONTINUATION] = "header continuation",
    [H5Q_MESSAGE_SYMBOL_TABLE] = "symbol table",
    [H5Q_MESSAGE_ATTRIBUTE_INFO] = "attribute information",
};

h5q_cursor h5q_message_cursor(const h5q_address_space *v, h5q_message_type type, const h5q_message *message,
                              h5q_error *err) {
    const char *name = message_names[type];
    return h5q_cursor_at(v, message->address, message->body, name ? name : "header message", err);
}

static bool keep_message(header_reader *r, unsigned type, h5q_message message, h5q_error *err) {
    h5q_message *kept = h5q_arena_alloc(r->header->arena, sizeof *kept, err);
    if (!kept) return false;
    *kept = message;
    *(r->last[type] ? &r->last[type]->next : &r->header->first[type]) = kept;
    r->last[type] = kept;
    return true;
}

static bool decode_message(header_reader *r, h5q_cursor *c) {
    h5q_message message = {0};
    unsigned type = r->version == 1 ? h5q_u16(c) : h5q_u8(c);
    message.body.size = h5q_u16(c);
    message.flags = h5q_u8(c);
    if (r->version == 1) h5q_skip(c, 3);
    if (r->header->tracks_attribute_order) message.creation_order = h5q_u16(c);
    uint64_t offset = c->origin + c->position;
    message.address = offset - r->header->space->info.user_block;
    message.body.data = h5q_take(c, message.body.size);
    if (!message.body.data) return false;
    if (type < H5Q_MESSAGE_TYPES) return type == H5Q_MESSAGE_NIL || keep_message(r, type, message, c->err);
    return !(message.flags & MESSAGE_FLAG_MUST_UNDERSTAND) ||
           h5q_fail(c->err, H5Q_UNSUPPORTED, offset,
                    "object header: a required message has the unknown type %u", type);
}

/* A block may end in a gap that is too small for a message. */
static bool decode_messages(header_reader *r, h5q_cursor *c) {
    size_t smallest = r->version == 1 ? 8 : r->header->tracks_attribute_order ? 6 : 4;
    while (h5q_left(c) >= smallest && decode_message(r, c)) {
    }
    return h5q_ok(c->err);
}

static h5q_cursor load_block(const h5q_header *header, uint64_t address, uint64_t size, h5q_error *err) {
    const h5q_address_space *v = header->space;
    const char *what = "object header";
    uint8_t *bytes =
        h5q_space_holds(v, address, size, what, err) ? h5q_arena_alloc(header->arena, size, err) : NULL;
    bool loaded = bytes && h5q_read_at(v, address, bytes, size, what, err);
    return h5q_cursor_at(v, address, (h5q_span){bytes, loaded ? size : 0}, what, err);
}

/* These two return the size of the first block's messages. */
static uint64_t decode_prefix_1(header_reader *r, h5q_cursor *c) {
    r->version = h5q_version_byte(c, 1, 1);
    h5q_skip(c, 3); /* with the message count, which some writers got wrong */
    r->header->link_count = h5q_u32(c);
    uint64_t size = h5q_u32(c);
    h5q_skip(c, 4);
    return size;
}

static uint64_t decode_prefix_2(header_reader *r, h5q_cursor *c) {
    h5q_signature(c, "OHDR");
    r->version = h5q_version_byte(c, 2, 2);
    unsigned flags = h5q_u8(c);
    r->header->tracks_attribute_order = flags & FLAG_TRACKS_ORDER;
    if (flags & FLAG_TIMES) h5q_skip(c, 16);
    if (flags & FLAG_PHASE_LIMITS) h5q_skip(c, 4);
    return h5q_add(h5q_uint(c, 1U << (flags & FLAG_SIZE_WIDTH)), 4);
}

static bool read_first_block(header_reader *r, h5q_error *err) {
    uint8_t start[LONGEST_PREFIX];
    h5q_cursor prefix =
        h5q_peek(r->header->space, r->header->address, start, sizeof start, "object header", err);
    if (!h5q_ok(err)) return false;
    uint64_t size = start[0] == 'O' ? decode_prefix_2(r, &prefix) : decode_prefix_1(r, &prefix);
    h5q_cursor c = load_block(r->header, r->header->address, h5q_add(prefix.position, size), err);
    if (r->version == 2) h5q_trailing_checksum(&c);
    h5q_skip(&c, prefix.position);
    return decode_messages(r, &c);
}

static bool read_continuation(header_reader *r, const h5q_message *message, h5q_map *seen, h5q_error *err) {
    h5q_cursor pointer = h5q_message_cursor(r->header->space, H5Q_MESSAGE_CONTINUATION, message, err);
    uint64_t address = h5q_address(&pointer), size = h5q_length(&pointer);
    if (!h5q_need(&pointer, address != r->header->address && !h5q_map_get(seen, 0, address),
                  "forms a cycle") ||
        !h5q_map_put(seen, 0, address, 1, err))
        return false;
    h5q_cursor c = load_block(r->header, address, size, err);
    if (r->version == 2 && h5q_signature(&c, "OCHK")) h5q_trailing_checksum(&c);
    return decode_messages(r, &c);
}

/* A lost block leaves the messages of the others usable. */
static bool note_lost_block(h5q_header *header, h5q_error *err) {
    if (err->code != H5Q_CORRUPT && err->code != H5Q_TRUNCATED) return false;
    h5q_error cause = *err;
    h5q_clear(err);
    if (header->loss) return true;
    h5q_error *kept = h5q_arena_alloc(header->arena, sizeof *kept, err);
    if (kept) *kept = cause;
    header->loss = kept;
    return kept;
}

static bool read_continuations(header_reader *r, h5q_error *err) {
    h5q_map seen = {0};
    for (const h5q_message *m = r->header->first[H5Q_MESSAGE_CONTINUATION]; m; m = m->next)
        if (!read_continuation(r, m, &seen, err) && !note_lost_block(r->header, err)) break;
    h5q_map_free(&seen);
    return h5q_ok(err);
}

bool h5q_read_header(const h5q_address_space *v, uint64_t address, h5q_arena *arena, h5q_header *header,
                     h5q_error *err) {
    *header = (h5q_header){.space = v, .arena = arena, .address = address, .link_count = 1};
    header_reader r = {.header = header};
    if (!read_first_block(&r, err) || !read_continuations(&r, err)) return false;
    if (header->first[H5Q_MESSAGE_LINK_COUNT]) {
        h5q_cursor c =
            h5q_message_cursor(v, H5Q_MESSAGE_LINK_COUNT, header->first[H5Q_MESSAGE_LINK_COUNT], err);
        h5q_version_byte(&c, 0, 0);
        header->link_count = h5q_u32(&c);
    }
    return h5q_ok(err);
}

bool h5q_find_message(const h5q_header *header, h5q_message_type type, h5q_cursor *c, h5q_error *err) {
    const h5q_message *message = header->first[type];
    if (!message || !h5q_ok(err)) return false;
    *c = h5q_message_cursor(header->space, type, message, err);
    return !(message->flags & H5Q_SHARED_FLAG) ||
           h5q_follow_shared(header->space, header->arena, type, c, NULL);
}
