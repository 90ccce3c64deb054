#include "format/global_heap.h"

#include <inttypes.h>

static const char what[] = "global heap";

static bool keep_object(h5q_collection *collection, unsigned index, h5q_span object, h5q_error *err) {
    while (collection->objects.count <= index) {
        h5q_span *slot = h5q_vector_push(&collection->objects, sizeof *slot, err);
        if (!slot) return false;
        *slot = (h5q_span){0};
    }
    ((h5q_span *)collection->objects.items)[index] = object;
    return true;
}

/* Headers and objects are padded to 8 bytes. Object 0, the free space, comes last. */
static bool index_objects(h5q_collection *collection, h5q_cursor c, h5q_error *err) {
    size_t header_size = h5q_round_up(8 + c.length_size, 8);
    c.err = &collection->cut;
    h5q_skip(&c, header_size);
    while (h5q_left(&c) >= header_size || (c.truncation && h5q_has(&c, 1, header_size))) {
        unsigned index = h5q_u16(&c);
        if (index == 0) break;
        h5q_skip(&c, 6);
        h5q_span object = {.size = h5q_length(&c)};
        h5q_skip(&c, header_size - 8 - c.length_size);
        object.data = h5q_take(&c, object.size);
        if (!object.data) break;
        if (!keep_object(collection, index, object, err)) return false;
        h5q_skip(&c, h5q_min(-object.size % 8, h5q_left(&c)));
    }
    return true;
}

bool h5q_load_collection(const h5q_address_space *v, uint64_t address, h5q_collection *collection,
                         h5q_error *err) {
    collection->address = address;
    collection->objects.count = 0;
    h5q_clear(&collection->cut);
    uint8_t start[40];
    h5q_cursor c = h5q_peek(v, address, start, sizeof start, what, err);
    h5q_signature(&c, "GCOL");
    h5q_version_byte(&c, 1, 1);
    h5q_skip(&c, 3);
    uint64_t size = h5q_length(&c);
    collection->size = h5q_min(size, h5q_bytes_from(v, address));
    c = h5q_load(v, address, collection->size, &collection->bytes, what, err);
    if (collection->size < size && v->truncation[0]) c.truncation = v->truncation;
    return h5q_ok(err) && index_objects(collection, c, err);
}

const h5q_span *h5q_missing_heap_object(const h5q_address_space *v, const h5q_collection *collection,
                                        uint32_t index, h5q_error *err) {
    if (h5q_ok(err)) *err = collection->cut;
    h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(v, collection->address),
                  "%s: object %" PRIu32 " is missing", what, index);
    return NULL;
}

void h5q_free_collection(h5q_collection *collection) {
    h5q_buffer_free(&collection->bytes);
    h5q_vector_free(&collection->objects);
}
