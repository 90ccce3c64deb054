/*     block    version (1), reserved (3), size of the data (4), driver name (8), data
 *     message  version (1), driver name (8), size of the data (2), data
 *     family   size of a member (8)
 *     multi    the member for each kind of data (6), reserved (2), start and size of each member (8 each),
 *              the pattern of each member's name, padded to a multiple of 8 bytes */
#include "core/format/driver_info.h"

#include "core/format/object_header.h"

enum { NAME_SIZE = 8, LARGEST_BLOCK = 2048, BLOCK_RESERVED = 3, MAP_RESERVED = 2, PATTERN_ALIGNMENT = 8 };

/* Each kind of data names the kind whose member it shares, or 0 for its own. */
static size_t count_members(h5q_cursor *c) {
    unsigned used = 0;
    for (unsigned kind = 1; kind <= H5Q_KINDS_OF_DATA; kind++) {
        unsigned owner = h5q_u8(c);
        if (!h5q_need(c, owner <= H5Q_KINDS_OF_DATA, "bad map of members")) return 0;
        used |= 1U << (owner ? owner : kind);
    }
    h5q_skip(c, MAP_RESERVED);
    return (size_t)__builtin_popcount(used);
}

static void decode_multi(h5q_cursor *c, h5q_driver_info *info) {
    info->member_count = count_members(c);
    for (size_t i = 0; i < info->member_count; i++) {
        info->members[i].start = h5q_u64(c);
        info->members[i].size = h5q_u64(c);
    }
    for (size_t i = 0; i < info->member_count; i++) {
        const char *pattern = h5q_string(c, PATTERN_ALIGNMENT);
        if (h5q_need(c, strlen(pattern) < sizeof info->members[i].pattern, "a member's name is too long"))
            memcpy(info->members[i].pattern, pattern, strlen(pattern) + 1);
    }
    if (h5q_ok(c->err)) info->driver = H5Q_DRIVER_MULTI;
}

static bool decode_data(h5q_cursor *c, const uint8_t *name, h5q_driver_info *info) {
    if (!h5q_ok(c->err)) return false;
    if (memcmp(name, "NCSAmult", NAME_SIZE) == 0) decode_multi(c, info);
    if (memcmp(name, "NCSAfami", NAME_SIZE) == 0) {
        info->member_size = h5q_u64(c);
        if (h5q_ok(c->err)) info->driver = H5Q_DRIVER_FAMILY;
    }
    return h5q_ok(c->err);
}

bool h5q_read_driver_block(const h5q_address_space *space, uint64_t address, h5q_driver_info *info,
                           h5q_error *err) {
    uint8_t bytes[LARGEST_BLOCK];
    h5q_cursor c = h5q_peek(space, address, bytes, sizeof bytes, "driver information", err);
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, BLOCK_RESERVED);
    h5q_u32(&c); /* the size of the data */
    const uint8_t *name = h5q_take(&c, NAME_SIZE);
    return name && decode_data(&c, name, info);
}

bool h5q_read_driver_message(const h5q_address_space *space, uint64_t extension, h5q_driver_info *info,
                             h5q_error *err) {
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    h5q_cursor c;
    if (h5q_read_header(space, extension, &arena, &header, err) &&
        h5q_find_message(&header, H5Q_MESSAGE_DRIVER, &c, err)) {
        h5q_version_byte(&c, 0, 0);
        const uint8_t *name = h5q_take(&c, NAME_SIZE);
        h5q_u16(&c); /* the size of the data */
        if (name) decode_data(&c, name, info);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

void h5q_default_multi_layout(h5q_driver_info *info) {
    *info = (h5q_driver_info){.driver = H5Q_DRIVER_MULTI, .member_count = H5Q_KINDS_OF_DATA};
    for (size_t i = 0; i < H5Q_KINDS_OF_DATA; i++) {
        info->members[i] = (h5q_multi_member){i * ((UINT64_MAX - 1) / H5Q_KINDS_OF_DATA), 0, "%s-?.h5"};
        *strchr(info->members[i].pattern, '?') = "sbrglo"[i];
    }
}
