#include "core/format/message/link.h"

#include "core/format/message/datatype.h"
#include "core/format/message/expect.h"

/* The text of all of `c`, which has no terminator. Some writers count one, or pad with several. */
static const char *copy_text(h5q_cursor c, h5q_arena *arena) {
    if (!h5q_ok(c.err)) return NULL;
    while (c.size && !c.bytes[c.size - 1]) c.size--;
    if (!h5q_need(&c, c.size > 0, "is empty") || !h5q_need(&c, !memchr(c.bytes, 0, c.size), "holds a NUL"))
        return NULL;
    return h5q_arena_copy(arena, c.bytes, c.size, c.err);
}

static const char *copy_string(h5q_cursor *c, h5q_arena *arena) {
    const char *text = h5q_string(c, 1);
    return h5q_need(c, text[0], "names no file or no object")
               ? h5q_arena_copy(arena, text, strlen(text), c->err)
               : NULL;
}

static void decode_value(h5q_cursor *c, h5q_arena *arena, unsigned link_class, h5q_link_message *link) {
    h5q_entry *entry = &link->entry;
    h5q_cursor value = h5q_subcursor(c, h5q_u16(c), "link target");
    if (link_class == H5Q_LINK_CLASS_SOFT) {
        entry->link = H5Q_SOFT_LINK;
        entry->target = copy_text(value, arena);
    } else if (link_class == H5Q_LINK_CLASS_EXTERNAL) {
        entry->link = H5Q_EXTERNAL_LINK;
        h5q_version_byte(&value, H5Q_EXTERNAL_LINK_VERSION, H5Q_EXTERNAL_LINK_VERSION);
        entry->target_file = copy_string(&value, arena);
        entry->target = copy_string(&value, arena);
        while (h5q_left(&value) && h5q_need(&value, h5q_u8(&value) == 0, "holds a NUL")) {
        }
    } else if (h5q_need(c, link_class > H5Q_LINK_CLASS_EXTERNAL, "unknown class")) {
        entry->link = H5Q_USER_LINK;
        entry->user_class = link_class;
        link->user_bytes =
            (h5q_span){(const uint8_t *)h5q_arena_copy(arena, value.bytes, value.size, c->err), value.size};
    }
}

/* The fields before the name. */
typedef struct {
    unsigned flags, link_class, character_set;
    uint64_t creation_order, name_size;
} link_prefix;

static inline link_prefix decode_prefix(h5q_cursor *c) {
    h5q_version_byte(c, H5Q_LINK_VERSION, H5Q_LINK_VERSION);
    link_prefix prefix = {.flags = h5q_u8(c)};
    prefix.link_class = prefix.flags & H5Q_LINK_HAS_CLASS ? h5q_u8(c) : H5Q_LINK_CLASS_HARD;
    if (prefix.flags & H5Q_LINK_HAS_ORDER) prefix.creation_order = h5q_u64(c);
    prefix.character_set = prefix.flags & H5Q_LINK_HAS_CHARACTER_SET ? h5q_u8(c) : H5Q_ASCII;
    prefix.name_size = h5q_uint(c, 1U << (prefix.flags & H5Q_LINK_NAME_WIDTH));
    return prefix;
}

h5q_link_identity h5q_skip_link_message(h5q_cursor *c) {
    link_prefix prefix = decode_prefix(c);
    h5q_link_identity link = {{h5q_take(c, prefix.name_size), prefix.name_size}, prefix.creation_order};
    h5q_skip(c, prefix.link_class == H5Q_LINK_CLASS_HARD ? c->offset_size : h5q_u16(c));
    return link;
}

bool h5q_decode_link_message(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                             h5q_link_message *link) {
    link_prefix prefix = decode_prefix(c);
    *link = (h5q_link_message){.entry = {.address = H5Q_NO_ADDRESS},
                               .creation_order = prefix.creation_order,
                               .has_creation_order = prefix.flags & H5Q_LINK_HAS_ORDER,
                               .name_is_utf8 = prefix.character_set == H5Q_UTF8};
    const char *name = link->entry.name = copy_text(h5q_subcursor(c, prefix.name_size, "link name"), arena);
    if (!name) return false;
    if (prefix.link_class == H5Q_LINK_CLASS_HARD)
        link->entry.address = h5q_address(c);
    else
        decode_value(c, arena, prefix.link_class, link);

    if (prefix.flags & ~(unsigned)H5Q_LINK_FLAGS)
        h5q_warn_of(space, c, "unknown flags of \"%s\" are ignored", name);
    if (prefix.character_set > H5Q_UTF8)
        h5q_warn_of(space, c, "the name \"%s\" has an unknown character set", name);
    if (strlen(name) != prefix.name_size)
        h5q_warn_of(space, c, "the name \"%s\" ends before its stated size", name);
    h5q_expect_end(space, c);
    return h5q_ok(c->err);
}
