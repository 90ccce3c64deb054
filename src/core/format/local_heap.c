#include "core/format/local_heap.h"

enum { USUAL_NAME_SIZE = 64 };

static const char what[] = "local heap";

bool h5q_open_local_heap(const h5q_address_space *space, uint64_t address, h5q_local_heap *heap,
                         h5q_error *err) {
    uint8_t bytes[H5Q_LOCAL_HEAP_LARGEST_HEADER];
    h5q_cursor c = h5q_peek(space, address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, H5Q_LOCAL_HEAP_SIGNATURE);
    h5q_version_byte(&c, H5Q_LOCAL_HEAP_VERSION, H5Q_LOCAL_HEAP_VERSION);
    h5q_skip(&c, H5Q_LOCAL_HEAP_RESERVED);
    heap->space = space;
    heap->size = h5q_length(&c);
    heap->first_free = h5q_uint_or_none(&c, c.length_size);
    heap->data_address = h5q_address(&c);
    h5q_claim(space, address, c.position);
    h5q_claim(space, heap->data_address, heap->size);
    return h5q_ok(err);
}

/* Only the string is read, never the whole heap: one lookup among a million names stays cheap. */
const char *h5q_local_string(const h5q_local_heap *heap, uint64_t offset, h5q_arena *arena, h5q_error *err) {
    if (offset >= heap->size) {
        h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(heap->space, heap->data_address),
                      "%s: a name lies outside it", what);
        return NULL;
    }
    uint64_t address = h5q_add(heap->data_address, offset);
    uint8_t first_try[USUAL_NAME_SIZE], *bytes = first_try;
    for (uint64_t size = sizeof first_try; bytes; size *= 4, bytes = h5q_arena_alloc(arena, size, err)) {
        h5q_cursor c = h5q_peek(heap->space, address, bytes, h5q_min(size, heap->size - offset), what, err);
        if (c.size == size && !memchr(bytes, 0, size)) continue;
        const char *text = h5q_string(&c, 1);
        return h5q_ok(err) ? h5q_arena_copy(arena, text, strlen(text), err) : NULL;
    }
    return NULL;
}

bool h5q_verify_local_heap(const h5q_local_heap *heap, h5q_error *err) {
    if (!h5q_space_holds(heap->space, heap->data_address, heap->size, what, err)) return false;
    uint64_t free_bytes = 0, offset = heap->first_free;
    while (offset != H5Q_LOCAL_HEAP_LIST_END && offset != UINT64_MAX) {
        uint8_t bytes[2 * H5Q_WIDEST_FIELD];
        uint64_t address = heap->data_address + h5q_min(offset, heap->size);
        h5q_cursor c = h5q_peek(heap->space, address, bytes, sizeof bytes, what, err);
        uint64_t next = h5q_uint_or_none(&c, c.length_size), size = h5q_length(&c);
        /* A free block has room for its own two fields, and offset 0 holds the empty name. */
        bool is_block = size >= c.position && h5q_add(offset, size) <= heap->size && next != 0;
        /* A list that loops soon frees more than the heap has. */
        free_bytes = h5q_add(free_bytes, size);
        if (!h5q_need(&c, is_block && free_bytes <= heap->size, "bad free list, so its names may be wrong"))
            return false;
        offset = next;
    }
    return true;
}
