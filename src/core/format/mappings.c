#include "core/format/mappings.h"

#include "core/base/checksum.h"
#include "core/format/global_heap.h"
#include "core/format/region.h"

enum { SMALLEST_MAPPING = 2 * H5Q_SMALLEST_SELECTION };

static const char *copy_name(h5q_cursor *c, h5q_arena *arena) {
    const char *name = h5q_string(c, 1);
    return h5q_arena_copy(arena, name, strlen(name), c->err);
}

static const h5q_mapping *earlier(h5q_cursor *c, const h5q_mapping *mappings, size_t index) {
    uint64_t other = h5q_length(c);
    return &mappings[h5q_need(c, other < index, "shares a name with a later mapping") ? other : 0];
}

static bool decode_mapping(h5q_cursor *c, h5q_arena *arena, unsigned version, h5q_mapping *mappings,
                           size_t index) {
    h5q_mapping *m = &mappings[index];
    unsigned flags = version ? h5q_u8(c) : 0;
    h5q_need(c, !(flags & ~(unsigned)H5Q_MAPPING_FLAGS), "unknown flags");
    if (flags & H5Q_MAPPING_IN_SAME_FILE)
        m->file = ".";
    else
        m->file = flags & H5Q_MAPPING_SHARES_FILE ? earlier(c, mappings, index)->file : copy_name(c, arena);
    m->dataset =
        flags & H5Q_MAPPING_SHARES_DATASET ? earlier(c, mappings, index)->dataset : copy_name(c, arena);
    return h5q_decode_region(c, arena, &m->source) && h5q_decode_region(c, arena, &m->target);
}

static bool decode_mappings(h5q_cursor *c, h5q_arena *arena, h5q_storage *storage) {
    unsigned version = h5q_version_byte(c, 0, H5Q_NEWEST_MAPPINGS);
    uint64_t count = h5q_length(c);
    if (!h5q_has(c, count, SMALLEST_MAPPING)) return false;
    h5q_mapping *mappings = h5q_arena_array(arena, count, sizeof *mappings, c->err);
    for (size_t i = 0; mappings && i < count; i++)
        if (!decode_mapping(c, arena, version, mappings, i)) return false;
    storage->mappings = mappings;
    storage->mapping_count = count;
    return h5q_checksum(c);
}

bool h5q_read_mappings(const h5q_address_space *space, const h5q_layout_message *layout, h5q_arena *arena,
                       h5q_storage *storage, h5q_error *err) {
    if (layout->address == H5Q_NO_ADDRESS) return true;
    h5q_collection collection = {0};
    const h5q_span *object = h5q_load_collection(space, layout->address, &collection, err)
                                 ? h5q_heap_object(space, &collection, layout->heap_index, err)
                                 : NULL;
    if (object) {
        h5q_cursor c =
            h5q_cursor_at(space, layout->address + (uint64_t)(object->data - collection.bytes.data), *object,
                          "virtual mappings", err);
        decode_mappings(&c, arena, storage);
    }
    h5q_free_collection(&collection);
    return h5q_ok(err);
}
