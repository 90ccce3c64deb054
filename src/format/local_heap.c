#include "format/local_heap.h"

static const char what[] = "local heap";

bool h5q_open_local_heap(const h5q_address_space *v, uint64_t address, h5q_local_heap *heap, h5q_error *err) {
    uint8_t bytes[104];
    h5q_cursor c = h5q_peek(v, address, bytes, sizeof bytes, what, err);
    h5q_signature(&c, "HEAP");
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 3);
    heap->space = v;
    heap->size = h5q_length(&c);
    heap->first_free = h5q_uint_or_none(&c, c.length_size);
    heap->data_address = h5q_address(&c);
    return h5q_ok(err);
}

/* Only the string is read, never the whole heap: one lookup among a million names stays cheap. */
const char *h5q_local_string(const h5q_local_heap *heap, uint64_t offset, h5q_arena *arena, h5q_error *err) {
    uint64_t address = h5q_add(heap->data_address, offset);
    uint8_t first_try[64], *bytes = first_try;
    for (uint64_t size = sizeof first_try; bytes; size *= 4, bytes = h5q_arena_alloc(arena, size, err)) {
        uint64_t room = offset < heap->size ? heap->size - offset : 0;
        h5q_cursor c = h5q_peek(heap->space, address, bytes, h5q_min(size, room), what, err);
        if (c.size == size && !memchr(bytes, 0, size)) continue;
        const char *text = h5q_string(&c, 1);
        return h5q_ok(err) ? h5q_arena_copy(arena, text, strlen(text), err) : NULL;
    }
    return NULL;
}

/* A free block starts with the offset of the next, then its own size. */
bool h5q_verify_local_heap(const h5q_local_heap *heap, h5q_error *err) {
    enum { END_OF_LIST = 1 };
    if (!h5q_space_holds(heap->space, heap->data_address, heap->size, what, err)) return false;
    uint64_t free_bytes = 0;
    for (uint64_t offset = heap->first_free, next; offset != END_OF_LIST && offset != UINT64_MAX;
         offset = next) {
        uint8_t bytes[64];
        uint64_t address = heap->data_address + h5q_min(offset, heap->size);
        h5q_cursor c = h5q_peek(heap->space, address, bytes, sizeof bytes, what, err);
        next = h5q_uint_or_none(&c, c.length_size);
        uint64_t size = h5q_length(&c);
        free_bytes = h5q_add(free_bytes, h5q_max(size, c.position));
        if (!h5q_need(&c, h5q_add(offset, size) <= heap->size && free_bytes <= heap->size, "bad free list"))
            return false;
    }
    return true;
}
