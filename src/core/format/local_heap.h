/* Local heaps (specification III.D): the names of an old-style group, or of external files.
 *
 *     header      "HEAP", version (1), reserved (3), size of the data (L), offset of the first free
 *                 block (L), address of the data (O)
 *     data        strings that end in NUL, and free blocks
 *     free block  offset of the next (L), its own size (L) */
#ifndef H5Q_CORE_FORMAT_LOCAL_HEAP_H
#define H5Q_CORE_FORMAT_LOCAL_HEAP_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

#define H5Q_LOCAL_HEAP_SIGNATURE "HEAP"
enum {
    H5Q_LOCAL_HEAP_VERSION = 0,
    H5Q_LOCAL_HEAP_RESERVED = 3,
    H5Q_LOCAL_HEAP_ALIGNMENT = 8,
    H5Q_LOCAL_HEAP_LARGEST_HEADER = 8 + 3 * H5Q_WIDEST_FIELD,
    H5Q_LOCAL_HEAP_LIST_END = 1 /* libhdf5's; the specification ends a list with all ones */
};

typedef struct {
    const h5q_address_space *space;
    uint64_t data_address, size, first_free;
} h5q_local_heap;

bool h5q_open_local_heap(const h5q_address_space *space, uint64_t address, h5q_local_heap *heap,
                         h5q_error *err);
/* Copy the string at `offset` into `arena`. */
const char *h5q_local_string(const h5q_local_heap *heap, uint64_t offset, h5q_arena *arena, h5q_error *err);

/* Fail unless the file holds the whole heap, and its list of free blocks stays inside it and ends. The heap
 * has no checksum, so this is also the one sign that the address of its data is right. */
bool h5q_verify_local_heap(const h5q_local_heap *heap, h5q_error *err);

#endif
