/* Local heaps (specification III.D): the names of an old-style group, or of external files. */
#ifndef H5Q_FORMAT_LOCAL_HEAP_H
#define H5Q_FORMAT_LOCAL_HEAP_H

#include "base/arena.h"
#include "format/address_space.h"

typedef struct {
    const h5q_address_space *space;
    uint64_t data_address, size, first_free;
} h5q_local_heap;

bool h5q_open_local_heap(const h5q_address_space *v, uint64_t address, h5q_local_heap *heap, h5q_error *err);
/* Copy the string at `offset` into `arena`. */
const char *h5q_local_string(const h5q_local_heap *heap, uint64_t offset, h5q_arena *arena, h5q_error *err);

/* Fail unless the file holds the whole heap, and its list of free blocks stays inside it and ends. */
bool h5q_verify_local_heap(const h5q_local_heap *heap, h5q_error *err);

#endif
