#include "format/message/link.h"

enum { NAME_WIDTH = 0x03, HAS_ORDER = 0x04, HAS_CLASS = 0x08, HAS_CHARSET = 0x10 };
enum { CLASS_HARD = 0, CLASS_SOFT = 1, CLASS_EXTERNAL = 64 };

static const char *copy_text(h5q_cursor *c, h5q_arena *arena, uint64_t size) {
    const uint8_t *bytes = h5q_take(c, size);
    return bytes ? h5q_arena_copy(arena, bytes, size, c->err) : NULL;
}

static const char *copy_string(h5q_cursor *c, h5q_arena *arena) {
    const char *text = h5q_string(c, 1);
    return h5q_arena_copy(arena, text, strlen(text), c->err);
}

static void decode_target(h5q_cursor *c, h5q_arena *arena, unsigned link_class, h5q_entry *link) {
    h5q_cursor value = h5q_subcursor(c, h5q_u16(c), c->what);
    if (link_class == CLASS_SOFT) {
        link->link = H5Q_SOFT_LINK;
        link->target = copy_text(&value, arena, value.size);
    } else if (link_class == CLASS_EXTERNAL) {
        link->link = H5Q_EXTERNAL_LINK;
        h5q_version_byte(&value, 0, 0);
        link->target_file = copy_string(&value, arena);
        link->target = copy_string(&value, arena);
    } else {
        h5q_need(c, link_class > CLASS_EXTERNAL, "unknown class");
        link->link = H5Q_USER_LINK;
        link->user_class = link_class;
    }
}

bool h5q_decode_link(h5q_cursor *c, h5q_arena *arena, h5q_entry *link, uint64_t *creation_order) {
    h5q_version_byte(c, 1, 1);
    unsigned flags = h5q_u8(c);
    unsigned link_class = flags & HAS_CLASS ? h5q_u8(c) : CLASS_HARD;
    *creation_order = flags & HAS_ORDER ? h5q_u64(c) : 0;
    if (flags & HAS_CHARSET) h5q_skip(c, 1);
    *link = (h5q_entry){.address = H5Q_NO_ADDRESS};
    link->name = copy_text(c, arena, h5q_uint(c, 1U << (flags & NAME_WIDTH)));
    if (!link->name || !h5q_need(c, link->name[0], "its name is empty")) return false;
    if (link_class == CLASS_HARD)
        link->address = h5q_address(c);
    else
        decode_target(c, arena, link_class, link);
    return h5q_ok(c->err);
}
