/* Fractal heaps (specification III.G): the links, attributes and shared messages of large objects.
 *
 *     header          see fractal_header.h
 *     direct block    "FHDB", version (1), header (O), its heap offset, checksum (4) if flagged, objects
 *     indirect block  "FHIB", version (1), header (O), its heap offset, the children, checksum (4)
 *     child           address (O), and for a filtered direct block its stored size (L) and filter mask (4)
 *     id              version and kind (1), then by kind: heap offset and size of a managed object; place
 *                     or key of a huge one; the bytes of a tiny one */
#ifndef H5Q_CORE_FORMAT_FRACTAL_HEAP_H
#define H5Q_CORE_FORMAT_FRACTAL_HEAP_H

#include "core/base/damage.h"
#include "core/format/fractal_header.h"

#define H5Q_FRACTAL_DIRECT_SIGNATURE "FHDB"
#define H5Q_FRACTAL_INDIRECT_SIGNATURE "FHIB"
enum {
    H5Q_FRACTAL_ID_KIND_SHIFT = 4,
    H5Q_FRACTAL_TINY_SIZE_MASK = 0x0f,
    H5Q_FRACTAL_LONGEST_SHORT_TINY_ID = 18 /* a longer id has a second byte of size */
};
enum { H5Q_FRACTAL_MANAGED, H5Q_FRACTAL_HUGE, H5Q_FRACTAL_TINY };

/* For one thread at a time. */
typedef struct h5q_fractal_heap h5q_fractal_heap;

h5q_fractal_heap *h5q_open_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_error *err);
void h5q_close_fractal_heap(h5q_fractal_heap *heap);

/* A cursor named `what` over the object that `id` names, valid until the next call. */
h5q_cursor h5q_fractal_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what);

/* The heap offset of a managed object, and 0 for any other. Fetched in that order, each block is loaded once.
 */
uint64_t h5q_fractal_offset(const h5q_fractal_heap *heap, h5q_cursor id);

/* For whoever adds to a heap without filters. The first loads the addresses of an indirect block's children,
 * and the second a whole direct block. `offset` is the block's place in the heap. */
bool h5q_read_indirect_block(const h5q_address_space *space, const h5q_fractal_header *heap, uint64_t address,
                             uint64_t offset, unsigned rows, uint64_t *children, h5q_error *err);
bool h5q_read_direct_block(const h5q_address_space *space, const h5q_fractal_header *heap, uint64_t address,
                           uint64_t offset, h5q_buffer *bytes, h5q_error *err);

/* As the header counts them. */
uint64_t h5q_fractal_object_count(const h5q_fractal_heap *heap);

/* Prefetch every block, one level of the table at a time, and every huge object. */
void h5q_prefetch_fractal_heap(h5q_fractal_heap *heap);

/* Load every block of the heap at `address`, if that is defined, stepping over faults into `damage`. */
bool h5q_verify_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_damage *damage,
                             h5q_error *err);

#endif
