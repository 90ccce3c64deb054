#include "core/format/message/external.h"

#include "core/format/local_heap.h"
#include "core/format/message/expect.h"

bool h5q_decode_externals(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                          h5q_storage *storage) {
    h5q_version_byte(c, H5Q_EXTERNAL_VERSION, H5Q_EXTERNAL_VERSION);
    h5q_skip(c, H5Q_EXTERNAL_RESERVED);
    size_t allocated = h5q_u16(c), count = h5q_u16(c);
    h5q_local_heap names;
    if (!h5q_need(c, count > 0, "names no file") ||
        !h5q_open_local_heap(space, h5q_address(c), &names, c->err) ||
        !h5q_has(c, count, H5Q_EXTERNAL_SLOT_FIELDS * (uint64_t)c->length_size))
        return false;
    h5q_external *externals = h5q_arena_array(arena, count, sizeof *externals, c->err);
    for (size_t i = 0; externals && i < count && h5q_ok(c->err); i++) {
        externals[i].name = h5q_local_string(&names, h5q_length(c), arena, c->err);
        externals[i].offset = h5q_length(c);
        externals[i].size = h5q_uint_or_none(c, c->length_size);
        h5q_need(c, externals[i].name && externals[i].name[0], "a file's name is empty");
        h5q_need(c, externals[i].size != H5Q_UNLIMITED || i == count - 1, "a file follows an unlimited one");
    }
    if (count > allocated) h5q_warn_of(space, c, "uses %zu slots, but has only %zu", count, allocated);
    storage->externals = externals;
    storage->external_count = count;
    return h5q_ok(c->err);
}
