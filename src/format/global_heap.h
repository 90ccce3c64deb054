/* Global heap collections (specification III.E): variable-length values, references and mappings. */
#ifndef H5Q_FORMAT_GLOBAL_HEAP_H
#define H5Q_FORMAT_GLOBAL_HEAP_H

#include "format/address_space.h"

/* Zero before first use; loading again reuses the memory. */
typedef struct {
    uint64_t address;
    size_t size;
    h5q_buffer bytes;
    h5q_vector objects; /* of h5q_span, by index; `data` is NULL where there is none */
    h5q_error cut;      /* why objects at the end may be missing, if they may */
} h5q_collection;

bool h5q_load_collection(const h5q_address_space *v, uint64_t address, h5q_collection *collection,
                         h5q_error *err);
void h5q_free_collection(h5q_collection *collection);

const h5q_span *h5q_missing_heap_object(const h5q_address_space *v, const h5q_collection *collection,
                                        uint32_t index, h5q_error *err);

static inline const h5q_span *h5q_heap_object(const h5q_address_space *v, const h5q_collection *collection,
                                              uint32_t index, h5q_error *err) {
    const h5q_span *objects = collection->objects.items;
    if (index < collection->objects.count && objects[index].data) return &objects[index];
    return h5q_missing_heap_object(v, collection, index, err);
}

#endif
