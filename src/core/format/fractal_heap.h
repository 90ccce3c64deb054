/* Fractal heaps (specification III.G): the links, attributes and shared messages of large objects.
 *
 *     header          "FRHP", version (1), size of an id (2), size of the filter pipeline (2), flags (1),
 *                     largest managed object (4), next huge id (L), B-tree of huge objects (O), free space
 * (L), free-space manager (O), three statistics of managed space (L each), number of managed objects (L),
 * size and number of huge objects (L each), the same of tiny objects, table width (2), first block size (L),
 * largest direct block (L), bits in a heap offset (2), rows that the root starts with (2), root block (O),
 * its rows (2), if filtered: stored size of a direct root (L), its filter mask (4), the pipeline, checksum
 * (4) direct block    "FHDB", version (1), header (O), its heap offset, checksum (4) if flagged, objects
 *     indirect block  "FHIB", version (1), header (O), its heap offset, the children, checksum (4)
 *     child           address (O), and for a filtered direct block its stored size (L) and filter mask (4)
 *     id              version and kind (1), then by kind: heap offset and size of a managed object; place
 *                     or key of a huge one; the bytes of a tiny one */
#ifndef H5Q_CORE_FORMAT_FRACTAL_HEAP_H
#define H5Q_CORE_FORMAT_FRACTAL_HEAP_H

#include "core/base/damage.h"
#include "core/format/address_space.h"

#define H5Q_FRACTAL_HEADER_SIGNATURE "FRHP"
#define H5Q_FRACTAL_DIRECT_SIGNATURE "FHDB"
#define H5Q_FRACTAL_INDIRECT_SIGNATURE "FHIB"
enum {
    H5Q_FRACTAL_VERSION = 0,
    H5Q_FRACTAL_CHECKSUMS_BLOCKS = 0x02, /* a flag of the header */
    H5Q_FRACTAL_ID_KIND_SHIFT = 4,
    H5Q_FRACTAL_TINY_SIZE_MASK = 0x0f,
    H5Q_FRACTAL_LONGEST_SHORT_TINY_ID = 18 /* a longer id has a second byte of size */
};
enum { H5Q_FRACTAL_MANAGED, H5Q_FRACTAL_HUGE, H5Q_FRACTAL_TINY };

/* Of a heap without filters. */
static inline size_t h5q_fractal_header_size(const h5q_file_info *info) {
    enum { FIXED_BYTES = 26, LENGTHS = 12, ADDRESSES = 3 };
    return FIXED_BYTES + LENGTHS * (size_t)info->length_size + ADDRESSES * (size_t)info->offset_size;
}

/* For one thread at a time. */
typedef struct h5q_fractal_heap h5q_fractal_heap;

h5q_fractal_heap *h5q_open_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_error *err);
void h5q_close_fractal_heap(h5q_fractal_heap *heap);

/* A cursor named `what` over the object that `id` names, valid until the next call. */
h5q_cursor h5q_fractal_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what);

/* The heap offset of a managed object, and 0 for any other. Fetched in that order, each block is loaded once.
 */
uint64_t h5q_fractal_offset(const h5q_fractal_heap *heap, h5q_cursor id);

/* As the header counts them. */
uint64_t h5q_fractal_object_count(const h5q_fractal_heap *heap);

/* Prefetch every block, one level of the table at a time, and every huge object. */
void h5q_prefetch_fractal_heap(h5q_fractal_heap *heap);

/* Load every block of the heap at `address`, if that is defined, stepping over faults into `damage`. */
bool h5q_verify_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_damage *damage,
                             h5q_error *err);

#endif
