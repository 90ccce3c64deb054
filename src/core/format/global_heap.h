/* Global heap collections (specification III.E): variable-length values, references and mappings. */
#ifndef H5Q_CORE_FORMAT_GLOBAL_HEAP_H
#define H5Q_CORE_FORMAT_GLOBAL_HEAP_H

#include "core/format/address_space.h"

#define H5Q_COLLECTION_SIGNATURE "GCOL"

enum {
    H5Q_COLLECTION_VERSION = 1,
    H5Q_SMALLEST_COLLECTION = 4096,
    H5Q_HEAP_ALIGNMENT = 8,
    H5Q_HEAP_SIZE_POSITION = 8, /* of the size, in the header of a collection and of an object alike */
    H5Q_FREE_SPACE_INDEX = 0
};

/* So many bytes may be read from the start of any object, so that a short one is copied in one fixed move. */
enum { H5Q_HEAP_OBJECT_MOVE = 48 };

/* The size of either header, with its padding. */
static inline size_t h5q_heap_header_size(unsigned length_size) {
    return h5q_round_up(H5Q_HEAP_SIZE_POSITION + length_size, H5Q_HEAP_ALIGNMENT);
}

/* Zero before first use; loading again reuses the memory. */
typedef struct {
    uint64_t address;
    h5q_vector objects; /* of h5q_span, by index; `data` is NULL where there is none */
    const char *flaw;   /* a rule that it breaks although `objects` are certain, or NULL */
    size_t size;
    h5q_buffer bytes;
    h5q_error cut; /* why objects at the end may be missing, if they may */
} h5q_collection;

bool h5q_load_collection(const h5q_address_space *space, uint64_t address, h5q_collection *collection,
                         h5q_error *err);
void h5q_free_collection(h5q_collection *collection);

/* NULL if there is no such object. */
static inline const h5q_span *h5q_find_heap_object(const h5q_collection *collection, uint32_t index) {
    const h5q_span *objects = collection->objects.items;
    return index < collection->objects.count && objects[index].data ? &objects[index] : NULL;
}

/* The same, but it says why there is none. */
const h5q_span *h5q_heap_object(const h5q_address_space *space, const h5q_collection *collection,
                                uint32_t index, h5q_error *err);

#endif
