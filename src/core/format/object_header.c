#include "core/format/object_header.h"

#include "core/base/checksum.h"
#include "core/base/map.h"
#include "core/format/message/rules.h"
#include "core/format/message/shared.h"
#include "core/format/message/time.h"

#include <assert.h>
#include <inttypes.h>

typedef struct {
    h5q_header *header;
    uint64_t stated_count, count;         /* of messages; only version 1 states it */
    h5q_error warning;                    /* only the first, as one wrong field often leads to more */
    h5q_message *last[H5Q_MESSAGE_TYPES]; /* of each type that the header has */
} header_reader;

h5q_cursor h5q_message_cursor(const h5q_address_space *space, h5q_message_type type,
                              const h5q_message *message, h5q_error *err) {
    return h5q_cursor_at(space, message->address, message->body, h5q_message_name(type), err);
}

static void note_warning(header_reader *r, uint64_t offset, const char *problem) {
    h5q_set_error(&r->warning, H5Q_CORRUPT, offset, "object header: %s", problem);
}

/* Whether the rest of a version 1 block divides into whole messages, if the next `size` bytes and each
 * later body are padded to `alignment`. */
static bool divides_into_messages(h5q_cursor rest, uint64_t size, unsigned alignment) {
    h5q_error overrun;
    rest.err = h5q_clear(&overrun);
    h5q_skip(&rest, h5q_round_up(size, alignment));
    while (h5q_ok(&overrun) && h5q_left(&rest)) {
        h5q_cursor prefix = h5q_subcursor(&rest, H5Q_MESSAGE_1_PREFIX, rest.what);
        h5q_skip(&prefix, sizeof(uint16_t)); /* the type */
        h5q_skip(&rest, h5q_round_up(h5q_u16(&prefix), alignment));
    }
    return h5q_ok(&overrun);
}

/* A size that omits its padding may mean that the padding is there all the same, or that the writer packed
 * its messages. The reading that fills the block exactly is the right one. */
static unsigned find_alignment(header_reader *r, h5q_cursor *c, uint64_t size) {
    note_warning(r, c->origin + c->position, "the size of a message omits its padding");
    if (divides_into_messages(*c, size, H5Q_HEADER_1_ALIGNMENT)) return H5Q_HEADER_1_ALIGNMENT;
    h5q_need(c, divides_into_messages(*c, size, 1), "the size of a message is not a multiple of 8");
    return 1;
}

static bool keep_message(header_reader *r, unsigned type, h5q_message message, h5q_error *err) {
    uint64_t offset = h5q_offset_of(r->header->space, message.address);
    r->count++;
    if (message.flags && !h5q_message_flags_are_valid(type, message.flags))
        note_warning(r, offset, "the flags of a message contradict each other or its type");
    if (type >= H5Q_MESSAGE_TYPES) {
        if (message.flags & H5Q_READER_MUST_KNOW_FLAG)
            return h5q_fail(err, H5Q_UNSUPPORTED, offset,
                            "object header: a required message has the unknown type %u", type);
        /* Later versions of the format may add types, but none that a version 2 header has no room for. */
        if (type > UINT8_MAX) note_warning(r, offset, "a message of an impossible type is ignored");
        h5q_message *unknown = h5q_arena_alloc(r->header->arena, sizeof *unknown, err);
        if (!unknown) return false;
        *unknown = message;
        unknown->next = r->header->unknown;
        r->header->unknown = unknown;
        return true;
    }
    if (type == H5Q_MESSAGE_NIL) return true;
    if (message.flags & H5Q_SHARED_FLAG && !h5q_message_is_shareable(type))
        message.flags &= ~(unsigned)H5Q_SHARED_FLAG;

    h5q_message *kept = h5q_arena_alloc(r->header->arena, sizeof *kept, err);
    if (!kept) return false;
    *kept = message;
    if (r->header->first[type])
        r->last[type]->next = kept;
    else
        r->header->first[type] = kept;
    r->last[type] = kept;
    return true;
}

static bool decode_messages(header_reader *r, h5q_cursor *c) {
    const h5q_header *header = r->header;
    bool is_version_1 = header->version == 1;
    size_t prefix_size = is_version_1 ? H5Q_MESSAGE_1_PREFIX : H5Q_MESSAGE_2_PREFIX;
    if (header->tracks_attribute_order) prefix_size += H5Q_MESSAGE_2_ORDER;
    unsigned alignment = 0; /* unknown until a size omits its padding */

    while (h5q_left(c) >= prefix_size) {
        /* A file of small objects spends much of its time here, so the prefix is taken at once. */
        const uint8_t *prefix = h5q_take(c, prefix_size);
        if (!prefix) return false;
        unsigned type = is_version_1 ? (unsigned)h5q_load_le(prefix, sizeof(uint16_t)) : prefix[0];
        const uint8_t *size_field = prefix + (is_version_1 ? sizeof(uint16_t) : sizeof(uint8_t));
        const uint8_t *flags_field = size_field + sizeof(uint16_t);
        size_t size = h5q_load_le(size_field, sizeof(uint16_t));
        h5q_message message = {.type = type, .flags = *flags_field};
        if (header->tracks_attribute_order)
            message.creation_order = (unsigned)h5q_load_le(flags_field + 1, H5Q_MESSAGE_2_ORDER);
        if (is_version_1 && size % H5Q_HEADER_1_ALIGNMENT) {
            if (!alignment) alignment = find_alignment(r, c, size);
            size = h5q_round_up(size, alignment);
        }
        message.address = c->origin + c->position - header->space->info.user_block;
        message.body = (h5q_span){h5q_take(c, size), size};
        if (!message.body.data || !keep_message(r, type, message, c->err)) return false;
    }
    if (is_version_1 && h5q_left(c))
        note_warning(r, c->origin + c->position, "a block ends in part of a message");
    return h5q_ok(c->err);
}

bool h5q_adopt_messages(h5q_header *header, h5q_span messages, h5q_error *err) {
    assert(header->version == 2);
    header_reader r; /* not zeroed whole, as an error is large */
    r.header = header;
    r.count = 0;
    h5q_clear(&r.warning);
    messages.data = (const uint8_t *)h5q_arena_copy(header->arena, messages.data, messages.size, err);
    h5q_cursor c = h5q_cursor_at(header->space, header->address, messages, "object header", err);
    return messages.data && decode_messages(&r, &c);
}

static h5q_cursor load_block(const h5q_header *header, uint64_t address, uint64_t size, h5q_error *err) {
    const h5q_address_space *space = header->space;
    const char *what = "object header";
    uint8_t *bytes =
        h5q_space_holds(space, address, size, what, err) ? h5q_arena_alloc(header->arena, size, err) : NULL;
    bool loaded = bytes && h5q_read_at(space, address, bytes, size, what, err);
    if (loaded) h5q_claim(space, address, size);
    return h5q_cursor_at(space, address, (h5q_span){bytes, loaded ? size : 0}, what, err);
}

/* These two return the size of the rest of the first block. */
static uint64_t decode_prefix_1(header_reader *r, h5q_cursor *c) {
    r->header->version = h5q_version_byte(c, 1, 1);
    h5q_skip(c, H5Q_HEADER_1_RESERVED);
    r->stated_count = h5q_u16(c);
    r->header->link_count = h5q_u32(c);
    uint64_t size = h5q_u32(c);
    h5q_skip(c, H5Q_HEADER_1_PADDING);
    return size;
}

static uint64_t decode_prefix_2(header_reader *r, h5q_cursor *c) {
    h5q_header *header = r->header;
    h5q_signature(c, "OHDR");
    header->version = h5q_version_byte(c, 2, 2);
    unsigned flags = h5q_u8(c);
    if (flags & ~(unsigned)H5Q_HEADER_FLAGS) note_warning(r, c->origin, "unknown flags are ignored");
    header->tracks_attribute_order = flags & H5Q_HEADER_TRACKS_ORDER;
    header->indexes_attribute_order = flags & H5Q_HEADER_INDEXES_ORDER;
    if (flags & H5Q_HEADER_HAS_TIMES) {
        header->times.access = h5q_u32(c);
        header->times.modification = h5q_u32(c);
        header->times.change = h5q_u32(c);
        header->times.birth = h5q_u32(c);
    }
    if (flags & H5Q_HEADER_HAS_PHASE_LIMITS) {
        header->attribute_limits.most_compact = h5q_u16(c);
        header->attribute_limits.fewest_dense = h5q_u16(c);
        if (header->attribute_limits.most_compact < header->attribute_limits.fewest_dense)
            note_warning(r, c->origin, "its limits for compact and dense attributes cross");
    }
    return h5q_add(h5q_uint(c, 1U << (flags & H5Q_HEADER_SIZE_WIDTH)), H5Q_HEADER_2_CHECKSUM);
}

static uint64_t decode_prefix(header_reader *r, h5q_cursor *c) {
    return h5q_left(c) && c->bytes[c->position] == 'O' ? decode_prefix_2(r, c) : decode_prefix_1(r, c);
}

uint64_t h5q_first_block_size(h5q_cursor *c) {
    uint64_t rest = decode_prefix(&(header_reader){.header = &(h5q_header){0}}, c);
    return h5q_ok(c->err) ? h5q_add(c->position, rest) : 0;
}

static bool read_first_block(header_reader *r, h5q_error *err) {
    h5q_header *header = r->header;
    uint8_t start[H5Q_LONGEST_HEADER_PREFIX];
    h5q_cursor prefix = h5q_peek(header->space, header->address, start, sizeof start, "object header", err);
    if (!h5q_ok(err)) return false;
    uint64_t size = decode_prefix(r, &prefix);
    header->first_block_size = h5q_add(prefix.position, size);
    h5q_cursor c = load_block(header, header->address, header->first_block_size, err);
    if (header->version == 2) h5q_trailing_checksum(&c);
    h5q_skip(&c, prefix.position);
    return decode_messages(r, &c);
}

h5q_extent h5q_continuation_block(const h5q_header *header, const h5q_message *message, h5q_error *err) {
    h5q_cursor pointer = h5q_message_cursor(header->space, H5Q_MESSAGE_CONTINUATION, message, err);
    h5q_extent block = {.offset = h5q_address(&pointer)};
    block.size = h5q_length(&pointer);
    h5q_need(&pointer, block.size > 0, "its block is empty");
    return block;
}

static bool read_continuation(header_reader *r, const h5q_message *message, h5q_map *seen, h5q_error *err) {
    const h5q_header *header = r->header;
    h5q_extent block = h5q_continuation_block(header, message, err);
    uint64_t address = block.offset, size = block.size;
    h5q_cursor pointer = h5q_message_cursor(header->space, H5Q_MESSAGE_CONTINUATION, message, err);
    if (!h5q_need(&pointer, address != header->address && !h5q_map_get(seen, 0, address), "forms a cycle") ||
        !h5q_map_put(seen, 0, address, 1, err))
        return false;
    h5q_cursor c = load_block(header, address, size, err);
    if (header->version == 2 && h5q_signature(&c, "OCHK")) h5q_trailing_checksum(&c);
    return decode_messages(r, &c);
}

/* A lost block leaves the messages of the others usable, so it becomes the header's loss, not a failure. */
static bool read_continuations(header_reader *r, h5q_error *err) {
    h5q_header *header = r->header;
    h5q_map seen = {0};
    for (const h5q_message *m = header->first[H5Q_MESSAGE_CONTINUATION]; m && h5q_ok(err); m = m->next) {
        if (read_continuation(r, m, &seen, err) || (err->code != H5Q_CORRUPT && err->code != H5Q_TRUNCATED))
            continue;
        h5q_error cause = *err;
        h5q_clear(err);
        if (header->loss) continue;
        h5q_error *kept = h5q_arena_alloc(header->arena, sizeof *kept, err);
        if (kept) *kept = cause;
        header->loss = kept;
    }
    h5q_map_free(&seen);
    return h5q_ok(err);
}

/* The message holds a version and 4 bytes of count. Without it, a version 2 header has one link. */
static bool read_link_count(header_reader *r, h5q_error *err) {
    h5q_cursor c;
    if (!h5q_find_message(r->header, H5Q_MESSAGE_LINK_COUNT, &c, err)) return h5q_ok(err);
    if (r->header->version == 1) {
        note_warning(r, c.origin, "a second count of its links is ignored");
        return true;
    }
    h5q_version_byte(&c, H5Q_LINK_COUNT_VERSION, H5Q_LINK_COUNT_VERSION);
    r->header->link_count = h5q_u32(&c);
    return h5q_ok(err);
}

bool h5q_read_header(const h5q_address_space *space, uint64_t address, h5q_arena *arena, h5q_header *header,
                     h5q_error *err) {
    *header = (h5q_header){.space = space,
                           .arena = arena,
                           .address = address,
                           .link_count = 1,
                           .attribute_limits = H5Q_DEFAULT_PHASE_LIMITS};
    header_reader r; /* not zeroed whole, as an error is large */
    r.header = header;
    r.stated_count = r.count = 0;
    h5q_clear(&r.warning);
    if (!read_first_block(&r, err) || !read_continuations(&r, err) || !read_link_count(&r, err)) return false;
    assert(header->version == 1 || header->version == 2);
    /* The field has 16 bits, and wraps in a header with more messages. */
    if (header->version == 1 && !header->loss && (r.count & UINT16_MAX) != r.stated_count)
        h5q_set_error(&r.warning, H5Q_CORRUPT, h5q_offset_of(space, address),
                      "object header: holds %" PRIu64 " messages, but counts %" PRIu64, r.count,
                      r.stated_count);
    if (!h5q_ok(&r.warning)) h5q_warn(space, r.warning.offset, r.warning.what);
    h5q_read_modification_time(header);
    return true;
}

bool h5q_find_message(const h5q_header *header, h5q_message_type type, h5q_cursor *c, h5q_error *err) {
    assert(type < H5Q_MESSAGE_TYPES);
    const h5q_message *message = header->first[type];
    if (!message || !h5q_ok(err)) return false;
    *c = h5q_message_cursor(header->space, type, message, err);
    return !(message->flags & H5Q_SHARED_FLAG) ||
           h5q_follow_shared(header->space, header->arena, type, c, NULL);
}
