#include "format/message/external.h"

#include "format/local_heap.h"

bool h5q_decode_externals(const h5q_address_space *v, h5q_cursor *c, h5q_arena *arena, h5q_storage *storage) {
    h5q_version_byte(c, 1, 1);
    h5q_skip(c, 5); /* with the number of slots allocated */
    size_t count = h5q_u16(c);
    h5q_local_heap names;
    if (!h5q_open_local_heap(v, h5q_address(c), &names, c->err) ||
        !h5q_has(c, count, 3 * (uint64_t)c->length_size))
        return false;
    h5q_external *externals = h5q_arena_array(arena, count, sizeof *externals, c->err);
    for (size_t i = 0; externals && i < count && h5q_ok(c->err); i++) {
        externals[i].name = h5q_local_string(&names, h5q_length(c), arena, c->err);
        externals[i].offset = h5q_length(c);
        externals[i].size = h5q_uint_or_none(c, c->length_size);
    }
    storage->externals = externals;
    storage->external_count = count;
    return h5q_ok(c->err);
}
