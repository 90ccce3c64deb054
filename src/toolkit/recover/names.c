#include "toolkit/recover/names.h"

#include "cli/text/memory.h"
#include "core/base/checksum.h"
#include "core/base/utf8.h"
#include "core/model/object.h"

static bool is_plausible_path(const char *path) {
    const uint8_t *bytes = (const uint8_t *)path;
    for (size_t left = strlen(path), length; left; left -= length, bytes += length) {
        uint32_t character;
        length = decode_utf8(bytes, left, &character);
        if (!length || (!is_name_byte(bytes[0]) && bytes[0] != '/')) return false;
    }
    return true;
}

bool is_plausible_name(const char *name) {
    return is_plausible_path(name) && !strchr(name, '/');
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

/* Plausible strings that follow each other in a heap's data. */
typedef struct {
    size_t start, count;
    bool is_anchored; /* it touches the heap's first, empty name or a block of its free list */
} string_run;

/* Other structures are full of what passes for a string or two, such as a signature and a small number. */
static void end_run(string_run *found, h5q_cursor data, bool ends_heap, h5q_map *strings) {
    enum { LEAST_LOOSE_RUN = 5, LEAST_LAST_RUN = 2 };
    bool is_believed = found->is_anchored || found->count >= (ends_heap ? LEAST_LAST_RUN : LEAST_LOOSE_RUN);
    data.position = found->start;
    for (size_t i = 0; is_believed && i < found->count; i++)
        add_to_set(strings, 0, hash_name(h5q_string(&data, H5Q_LOCAL_HEAP_ALIGNMENT)));
    *found = (string_run){0};
}

/* The hashes of the strings that are in use, as far as the file has them. */
static h5q_map list_strings(const name_heap *names) {
    const h5q_local_heap *heap = &names->heap;
    h5q_map strings = {0};
    h5q_buffer data = {0};
    h5q_error cut_off, unused;
    uint64_t size = h5q_min(heap->size, h5q_bytes_from(heap->space, heap->data_address));
    h5q_cursor c = h5q_load(heap->space, heap->data_address, size, &data, "local heap", h5q_clear(&cut_off));
    h5q_cursor whole = c;
    whole.err = h5q_clear(&unused);
    string_run found = {0};
    found.is_anchored = h5q_uint(&c, H5Q_LOCAL_HEAP_ALIGNMENT) == 0;
    if (!found.is_anchored) c.position = 0;
    while (h5q_ok(&cut_off) && h5q_left(&c)) {
        size_t start = c.position;
        if (overlaps_any(&names->free_blocks, (h5q_extent){start, 1})) {
            h5q_extent block = extent_at(&names->free_blocks, first_extent_after(&names->free_blocks, start));
            h5q_skip(&c, end_of(block) - start);
            found.is_anchored = true;
            end_run(&found, whole, false, &strings);
            found.is_anchored = true;
            continue;
        }
        const char *string = h5q_string(&c, H5Q_LOCAL_HEAP_ALIGNMENT);
        if (!h5q_ok(&cut_off)) break;
        if (!string[0] || !is_plausible_path(string))
            end_run(&found, whole, false, &strings);
        else if (found.count++ == 0)
            found.start = start;
    }
    end_run(&found, whole, true, &strings);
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
    h5q_map strings = list_strings(&names), seen = {0};
    for (size_t i = 0; i < h5q_list_count(links); i++) {
        const char *name = h5q_list_entry(links, i)->name;
        uint64_t key = hash_name(name);
        /* Of two links with one name, there is no telling which has its own. */
        if (!add_to_set(&seen, 0, key) || !is_plausible_name(name) || !h5q_map_get(&strings, 0, key))
            add_to_set(disowned, group->info.address, key);
    }
    h5q_map_free(&seen);
    h5q_map_free(&strings);
    h5q_vector_free(&names.free_blocks);
}

bool is_disowned(const h5q_map *disowned, uint64_t group, const char *name) {
    return disowned->count && h5q_map_get(disowned, group, hash_name(name));
}
