/* The parts of a fractal heap without filters, for whoever builds one or adds to it. Objects fill the direct
 * blocks in order, and a block that is too small for the next object is never allocated. There is no
 * free-space manager: libhdf5 makes one when it needs it, and goes on from the block after our last. */
#ifndef H5Q_CORE_FORMAT_FRACTAL_HEAP_ENCODE_H
#define H5Q_CORE_FORMAT_FRACTAL_HEAP_ENCODE_H

#include "core/format/encoding.h"
#include "core/format/fractal_heap.h"
#include "core/format/object_header.h"

/* An empty heap for links or attributes, with libhdf5's settings. */
h5q_fractal_header h5q_new_fractal_heap(h5q_message_type type, uint64_t address, unsigned offset_size);
void h5q_encode_fractal_header(h5q_image *out, const h5q_fractal_header *heap);

/* Book the next direct block that has room for an object of that size, and return its offset. The root gains
 * the rows that it needs for it. */
uint64_t h5q_book_direct_block(h5q_fractal_header *heap, size_t object_size, h5q_error *err);
/* Its objects follow. */
void h5q_begin_direct_block(h5q_image *out, const h5q_fractal_header *heap, uint64_t offset);
/* Set the checksum of a whole direct block. */
void h5q_seal_direct_block(const h5q_fractal_header *heap, uint8_t *block, size_t size);

/* `children` has the heap's width times `rows` addresses. */
void h5q_encode_indirect_block(h5q_image *out, const h5q_fractal_header *heap, uint64_t offset, unsigned rows,
                               const uint64_t *children);

/* These count a new object in the header, and make its id. A huge one also gets a record for its B-tree. */
void h5q_book_managed_object(h5q_fractal_header *heap, uint64_t offset, size_t size, uint8_t *id);
void h5q_book_huge_object(h5q_fractal_header *heap, h5q_extent stored, uint8_t *id, h5q_image *record);

#endif
