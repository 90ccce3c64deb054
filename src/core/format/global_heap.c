/* A collection is a header and then objects, each padded to a multiple of 8 bytes. L is the size of lengths.
 *
 *     collection                          object
 *     4  "GCOL"                           2  index, from 1 and in any order
 *     1  version                          2  reference count, which libhdf5 leaves at 0
 *     3  reserved                         4  reserved
 *     L  size, with this header           L  size of the data
 *        padding to a multiple of 8          padding to a multiple of 8, then the data
 *
 * The free space comes last, as an object of index 0 whose size includes its header. A tail that is too
 * small for a header has none. */
#include "core/format/global_heap.h"

#include <inttypes.h>

static const char what[] = "global heap";

enum { LARGEST_HEADER = 40 };

/* The size, with no data, of an index that two objects claim. There is no telling which is meant. */
#define REPEATED SIZE_MAX

static bool keep_object(h5q_collection *collection, unsigned index, h5q_span object, h5q_error *err) {
    if (index < collection->objects.count) {
        h5q_span *slot = (h5q_span *)collection->objects.items + index;
        *slot = slot->data || slot->size ? (h5q_span){NULL, REPEATED} : object;
        return true;
    }
    while (collection->objects.count <= index) {
        h5q_span *slot = h5q_vector_push(&collection->objects, sizeof *slot, err);
        if (!slot) return false;
        *slot = collection->objects.count > index ? object : (h5q_span){0};
    }
    return true;
}

/* A dump of short strings spends much of its time here, so the headers are read in place. */
static bool index_objects(h5q_collection *collection, h5q_cursor c, h5q_error *err) {
    const size_t header_size = h5q_heap_header_size(c.length_size), end = c.size;
    const unsigned width = (unsigned)h5q_min(c.length_size, sizeof(uint64_t));
    const uint8_t *bytes = c.bytes;
    size_t at = header_size;
    while (at + header_size <= end) {
        unsigned index = (unsigned)h5q_load_le(bytes + at, 2);
        uint64_t size = h5q_load_le(bytes + at + H5Q_HEAP_SIZE_POSITION, width);
        if (index == H5Q_FREE_SPACE_INDEX) {
            /* Some writers leave the header out of this size. */
            if (size != end - at && size != end - at - header_size && !c.truncation && !collection->flaw)
                collection->flaw = "its free space does not reach to its end";
            return true;
        }
        at += header_size;
        if (size > end - at) {
            if (!c.truncation) collection->flaw = "an object reaches past its end";
            break;
        }
        if (!keep_object(collection, index, (h5q_span){bytes + at, size}, err)) return false;
        at += (size + H5Q_HEAP_ALIGNMENT - 1) / H5Q_HEAP_ALIGNMENT * H5Q_HEAP_ALIGNMENT;
    }
    if (c.truncation || collection->flaw) {
        c.position = h5q_min(at, end);
        c.err = &collection->cut;
        h5q_cursor_overrun(&c);
    }
    return true;
}

bool h5q_load_collection(const h5q_address_space *space, uint64_t address, h5q_collection *collection,
                         h5q_error *err) {
    collection->address = address;
    collection->objects.count = 0;
    collection->flaw = NULL;
    h5q_clear(&collection->cut);

    uint8_t header[LARGEST_HEADER];
    h5q_cursor c = h5q_peek(space, address, header, sizeof header, what, err);
    h5q_signature(&c, H5Q_COLLECTION_SIGNATURE);
    h5q_version_byte(&c, H5Q_COLLECTION_VERSION, H5Q_COLLECTION_VERSION);
    h5q_skip(&c, H5Q_HEAP_SIZE_POSITION - c.position);
    uint64_t size = h5q_length(&c);
    if (!h5q_need(&c, size >= h5q_heap_header_size(c.length_size), "it is smaller than its header"))
        return false;

    collection->size = h5q_min(size, h5q_bytes_from(space, address));
    h5q_claim_as(space, address, collection->size, H5Q_CLAIMED_GLOBAL_HEAP);
    if (!h5q_within_heap_limit(space, address, collection->size, what, err) ||
        !h5q_buffer_reserve(&collection->bytes, collection->size + H5Q_HEAP_OBJECT_MOVE, err))
        return false;
    c = h5q_load(space, address, collection->size, &collection->bytes, what, err);
    if (collection->size < size && space->truncation[0])
        c.truncation = space->truncation;
    else if (collection->size < size)
        collection->flaw = "it reaches past the end of the file";
    else if (size < H5Q_SMALLEST_COLLECTION)
        collection->flaw = "it is smaller than the 4096 bytes that the format requires";
    return h5q_ok(err) && index_objects(collection, c, err);
}

const h5q_span *h5q_heap_object(const h5q_address_space *space, const h5q_collection *collection,
                                uint32_t index, h5q_error *err) {
    const h5q_span *object = h5q_find_heap_object(collection, index);
    if (object) return object;
    const h5q_span *objects = collection->objects.items;
    bool is_repeated = index < collection->objects.count && objects[index].size == REPEATED;
    if (h5q_ok(err) && !is_repeated) *err = collection->cut;
    h5q_set_error(err, H5Q_CORRUPT, h5q_offset_of(space, collection->address), "%s: object %" PRIu32 " %s",
                  what, index, is_repeated ? "occurs twice" : "is missing");
    return NULL;
}

void h5q_free_collection(h5q_collection *collection) {
    h5q_buffer_free(&collection->bytes);
    h5q_vector_free(&collection->objects);
}
