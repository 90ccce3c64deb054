#include "core/format/name_heap.h"

#include "core/base/checksum.h"
#include "core/base/utf8.h"

static bool is_plausible_path(const char *path) {
    const uint8_t *bytes = (const uint8_t *)path;
    for (size_t left = strlen(path), length; left; left -= length, bytes += length) {
        uint32_t character;
        length = decode_utf8(bytes, left, &character);
        if (!length || (!h5q_is_name_byte(bytes[0]) && bytes[0] != '/')) return false;
    }
    return true;
}

bool h5q_is_plausible_name(const char *name) {
    return is_plausible_path(name) && !strchr(name, '/');
}

uint64_t h5q_hash_name(const char *name) {
    size_t size = strlen(name);
    return (uint64_t)h5q_lookup3(name, size) << 32 | h5q_fletcher32((const uint8_t *)name, size);
}

bool h5q_open_name_heap(const h5q_address_space *space, uint64_t address, h5q_name_heap *names,
                        h5q_error *err) {
    *names = (h5q_name_heap){0};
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
        h5q_include_extent(&names->free_blocks, (h5q_extent){offset, h5q_length(&c)}, err);
        offset = next;
    }
    h5q_merge_extents(&names->free_blocks);
    return true;
}

const char *h5q_name_in_heap(const h5q_name_heap *names, uint64_t offset, h5q_arena *arena, h5q_error *err) {
    if (!offset || h5q_overlaps_any(&names->free_blocks, (h5q_extent){offset, 1})) return NULL;
    h5q_error fault;
    const char *before = h5q_local_string(&names->heap, offset - 1, arena, h5q_clear(&fault));
    const char *name = before && !before[0] ? h5q_local_string(&names->heap, offset, arena, &fault) : NULL;
    if (fault.code == H5Q_NOMEM) *err = fault;
    return name && name[0] ? name : NULL;
}

/* Plausible strings that follow each other in a heap's data. */
typedef struct {
    size_t start, count;
    bool is_anchored; /* it touches the heap's first, empty name or a block of its free list */
} string_run;

/* Other structures are full of what passes for a string or two, such as a signature and a small number. */
static void end_run(string_run *found, h5q_cursor data, bool ends_heap, h5q_map *strings, h5q_error *err) {
    enum { LEAST_LOOSE_RUN = 5, LEAST_LAST_RUN = 2 };
    bool is_believed = found->is_anchored || found->count >= (ends_heap ? LEAST_LAST_RUN : LEAST_LOOSE_RUN);
    data.position = found->start;
    for (size_t i = 0; is_believed && i < found->count; i++)
        h5q_map_add(strings, 0, h5q_hash_name(h5q_string(&data, H5Q_LOCAL_HEAP_ALIGNMENT)), err);
    *found = (string_run){0};
}

h5q_map h5q_list_heap_strings(const h5q_name_heap *names, h5q_error *err) {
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
        if (h5q_overlaps_any(&names->free_blocks, (h5q_extent){start, 1})) {
            h5q_extent block =
                h5q_extent_at(&names->free_blocks, h5q_first_extent_after(&names->free_blocks, start));
            h5q_skip(&c, h5q_extent_end(block) - start);
            found.is_anchored = true;
            end_run(&found, whole, false, &strings, err);
            found.is_anchored = true;
            continue;
        }
        const char *string = h5q_string(&c, H5Q_LOCAL_HEAP_ALIGNMENT);
        if (!h5q_ok(&cut_off)) break;
        if (!string[0] || !is_plausible_path(string))
            end_run(&found, whole, false, &strings, err);
        else if (found.count++ == 0)
            found.start = start;
    }
    end_run(&found, whole, true, &strings, err);
    if (cut_off.code == H5Q_NOMEM) *err = cut_off;
    h5q_buffer_free(&data);
    return strings;
}

bool h5q_follows_name(const h5q_address_space *space, uint64_t address) {
    uint8_t before[H5Q_LOCAL_HEAP_ALIGNMENT];
    h5q_error ignored;
    if (address < sizeof before || !h5q_read_at(space, address - sizeof before, before, sizeof before,
                                                "local heap", h5q_clear(&ignored)))
        return false;
    for (size_t i = 0; i < sizeof before; i++)
        if (!h5q_is_name_byte(before[i])) return false;
    return true;
}
