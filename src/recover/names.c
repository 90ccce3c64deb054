#include "recover/names.h"

#include "base/checksum.h"
#include "base/utf8.h"
#include "model/object.h"
#include "text/containers.h"

bool is_plausible_name(const char *name) {
    const uint8_t *bytes = (const uint8_t *)name;
    for (size_t left = strlen(name), length; left; left -= length, bytes += length) {
        uint32_t character;
        length = decode_utf8(bytes, left, &character);
        if (!length || !is_name_byte(bytes[0])) return false;
    }
    return true;
}

uint64_t hash_name(const char *name) {
    size_t size = strlen(name);
    return (uint64_t)h5q_lookup3(name, size) << 32 | h5q_fletcher32((const uint8_t *)name, size);
}

bool open_name_heap(const h5q_address_space *space, uint64_t address, name_heap *names) {
    *names = (name_heap){0};
    const h5q_local_heap *heap = &names->heap;
    h5q_error fault;
    if (!h5q_open_local_heap(space, address, &names->heap, h5q_clear(&fault))) return false;
    if (!h5q_verify_local_heap(heap, &fault)) return true; /* the list might not end */
    uint64_t offset = heap->first_free;
    while (offset != H5Q_LOCAL_HEAP_LIST_END && offset < heap->size && h5q_ok(&fault)) {
        uint8_t bytes[2 * H5Q_WIDEST_FIELD];
        h5q_cursor c =
            h5q_peek(space, heap->data_address + offset, bytes, sizeof bytes, "local heap", &fault);
        uint64_t next = h5q_uint_or_none(&c, c.length_size);
        add_extent(&names->free_blocks, (h5q_extent){offset, h5q_length(&c)});
        offset = next;
    }
    merge_extents(&names->free_blocks);
    return true;
}

const char *name_in(const name_heap *names, uint64_t offset, h5q_arena *arena) {
    if (!offset || overlaps_any(&names->free_blocks, (h5q_extent){offset, 1})) return NULL;
    h5q_error ignored;
    const char *before = h5q_local_string(&names->heap, offset - 1, arena, h5q_clear(&ignored));
    const char *name = before && !before[0] ? h5q_local_string(&names->heap, offset, arena, &ignored) : NULL;
    return name && name[0] ? name : NULL;
}

/* The hashes of the strings that are in use, as far as the file has them. */
static h5q_map list_strings(const name_heap *names) {
    const h5q_local_heap *heap = &names->heap;
    h5q_map strings = {0};
    h5q_buffer data = {0};
    h5q_error ignored;
    uint64_t size = h5q_min(heap->size, h5q_bytes_from(heap->space, heap->data_address));
    h5q_cursor c = h5q_load(heap->space, heap->data_address, size, &data, "local heap", h5q_clear(&ignored));
    while (h5q_ok(&ignored) && h5q_left(&c)) {
        size_t next_free = first_extent_after(&names->free_blocks, c.position);
        if (overlaps_any(&names->free_blocks, (h5q_extent){c.position, 1}))
            h5q_skip(&c, end_of(extent_at(&names->free_blocks, next_free)) - c.position);
        else
            add_to_set(&strings, 0, hash_name(h5q_string(&c, 1)));
    }
    h5q_buffer_free(&data);
    return strings;
}

void disown_garbled_links(h5q_map *disowned, const h5q_object *group, const h5q_list *links) {
    h5q_error ignored;
    h5q_cursor table;
    if (!h5q_find_message(&group->header, H5Q_MESSAGE_SYMBOL_TABLE, &table, h5q_clear(&ignored))) return;
    h5q_address(&table); /* the tree */
    name_heap names;
    if (!open_name_heap(group->header.space, h5q_address(&table), &names)) return;
    h5q_map strings = list_strings(&names);
    for (size_t i = 0; i < h5q_list_count(links); i++) {
        const char *name = h5q_list_entry(links, i)->name;
        if (!is_plausible_name(name) || !h5q_map_get(&strings, 0, hash_name(name)))
            add_to_set(disowned, group->info.address, hash_name(name));
    }
    h5q_map_free(&strings);
    h5q_vector_free(&names.free_blocks);
}

bool is_disowned(const h5q_map *disowned, uint64_t group, const char *name) {
    return disowned->count && h5q_map_get(disowned, group, hash_name(name));
}
