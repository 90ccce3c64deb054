#include "core/format/symbol_node.h"

enum {
    LARGEST_ENTRY =
        2 * H5Q_WIDEST_FIELD + H5Q_SYMBOL_CACHE_TYPE_SIZE + H5Q_SYMBOL_RESERVED + H5Q_SCRATCH_PAD_SIZE
};

static bool decode_symbol(h5q_cursor *c, h5q_symbol *entry) {
    *entry = (h5q_symbol){.name_offset = h5q_length(c)};
    entry->address = h5q_address(c);
    entry->cache_type = h5q_u32(c);
    h5q_skip(c, H5Q_SYMBOL_RESERVED);
    h5q_cursor pad = h5q_subcursor(c, H5Q_SCRATCH_PAD_SIZE, c->what);
    if (entry->cache_type == H5Q_CACHES_SOFT_LINK) entry->target_offset = h5q_u32(&pad);
    if (entry->cache_type == H5Q_CACHES_GROUP && 2 * pad.offset_size <= H5Q_SCRATCH_PAD_SIZE) {
        entry->tree = h5q_address(&pad);
        entry->heap = h5q_address(&pad);
    }
    return h5q_ok(c->err) && entry->name_offset && entry->cache_type <= H5Q_CACHES_SOFT_LINK;
}

bool h5q_read_symbol_node(const h5q_address_space *space, uint64_t address, h5q_vector *symbols,
                          h5q_error *err) {
    const char *what = "symbol table node";
    uint8_t bytes[LARGEST_ENTRY];
    h5q_error ignored;
    h5q_cursor c = h5q_peek(space, address, bytes, H5Q_SYMBOL_NODE_PREFIX_SIZE, what, h5q_clear(&ignored));
    h5q_signature(&c, H5Q_SYMBOL_NODE_SIGNATURE);
    h5q_version_byte(&c, H5Q_SYMBOL_NODE_VERSION, H5Q_SYMBOL_NODE_VERSION);
    h5q_skip(&c, H5Q_SYMBOL_NODE_RESERVED);
    size_t count = h5q_u16(&c);
    for (symbols->count = 0; symbols->count < count;) {
        address += c.position;
        c = h5q_peek(space, address, bytes, sizeof bytes, what, &ignored);
        h5q_symbol entry;
        if (!decode_symbol(&c, &entry) || !h5q_vector_add(symbols, &entry, sizeof entry, err)) return false;
    }
    return h5q_ok(&ignored);
}
