/* The header of a fractal heap (specification III.G), and the doubling table that it describes.
 *
 *     4  "FRHP"                            L  offset of the next block to be allocated
 *     1  version                           L  number of managed objects
 *     2  size of an id                    2L  size and number of huge objects
 *     2  size of the filter pipeline      2L  size and number of tiny objects
 *     1  flags                             2  width of the table
 *     4  largest managed object            L  size of the first blocks
 *     L  last key of a huge object         L  size of the largest direct block
 *     O  B-tree of huge objects            2  bits in a heap offset
 *     L  free space in managed blocks      2  rows that the root starts with
 *     O  free-space manager                O  root block
 *     L  managed space                     2  rows of the root
 *     L  managed space that is allocated
 *
 * A filtered heap goes on with the stored size of a direct root (L), its filter mask (4) and the pipeline. A
 * checksum (4) ends the header.
 *
 * The heap's address space is rows of `width` blocks, whose size doubles from the third row on. Blocks up to
 * a maximum size hold objects directly; a larger one is a smaller table of its own. */
#ifndef H5Q_CORE_FORMAT_FRACTAL_HEADER_H
#define H5Q_CORE_FORMAT_FRACTAL_HEADER_H

#include "core/format/address_space.h"

#define H5Q_FRACTAL_HEADER_SIGNATURE "FRHP"
enum { H5Q_FRACTAL_VERSION = 0, H5Q_FRACTAL_CHECKSUMS_BLOCKS = 0x02, H5Q_FRACTAL_MASK_SIZE = 4 };

typedef struct {
    uint64_t address;
    unsigned offset_size; /* of the file */
    unsigned id_size, flags, offset_bits, first_root_rows, root_rows;
    size_t pipeline_size;
    uint32_t largest_managed;
    uint64_t width, first_block_size, largest_direct_size, root;
    uint64_t last_huge_key, huge_tree, free_space_manager;
    uint64_t free_bytes, managed_space, allocated_space, next_block;
    uint64_t managed_count, huge_bytes, huge_count, tiny_bytes, tiny_count;
} h5q_fractal_header;

/* Of a heap without filters. */
static inline size_t h5q_fractal_header_size(const h5q_file_info *info) {
    enum { FIXED_BYTES = 26, LENGTHS = 12, ADDRESSES = 3 };
    return FIXED_BYTES + LENGTHS * (size_t)info->length_size + ADDRESSES * (size_t)info->offset_size;
}

/* Load the header into `bytes`. The cursor is left at the fields of a filtered heap. */
h5q_cursor h5q_read_fractal_header(const h5q_address_space *space, uint64_t address, h5q_buffer *bytes,
                                   h5q_fractal_header *heap, h5q_error *err);

/* The widths of the two fields in the id of a managed object. */
static inline unsigned h5q_fractal_offset_width(const h5q_fractal_header *heap) {
    return (heap->offset_bits + 7) / 8;
}

static inline unsigned h5q_fractal_length_width(const h5q_fractal_header *heap) {
    return (unsigned)h5q_min((h5q_log2(heap->largest_direct_size) + 7) / 8,
                             h5q_width_of(heap->largest_managed));
}

/* What every block starts with: its signature, version, header and heap offset. */
static inline size_t h5q_fractal_block_prefix(const h5q_fractal_header *heap) {
    return H5Q_SIGNATURE_SIZE + 1 + heap->offset_size + h5q_fractal_offset_width(heap);
}

/* Where the objects of a direct block start. */
static inline size_t h5q_fractal_direct_prefix(const h5q_fractal_header *heap) {
    return h5q_fractal_block_prefix(heap) +
           (heap->flags & H5Q_FRACTAL_CHECKSUMS_BLOCKS ? H5Q_CHECKSUM_SIZE : 0);
}

/* Of an indirect block in a heap without filters. */
static inline uint64_t h5q_fractal_indirect_size(const h5q_fractal_header *heap, unsigned rows) {
    return h5q_fractal_block_prefix(heap) + rows * heap->width * heap->offset_size + H5Q_CHECKSUM_SIZE;
}

static inline uint64_t h5q_fractal_block_size(const h5q_fractal_header *heap, unsigned row) {
    return row ? heap->first_block_size << (row - 1) : heap->first_block_size;
}

/* Where a row starts, which is also the span of a table with that many rows. */
static inline uint64_t h5q_fractal_row_offset(const h5q_fractal_header *heap, unsigned row) {
    return row ? heap->width * h5q_fractal_block_size(heap, row) : 0;
}

/* The row that holds an offset, which is also the number of rows in a table of that span. */
static inline unsigned h5q_fractal_row_at(const h5q_fractal_header *heap, uint64_t offset) {
    uint64_t first_rows = offset >> h5q_log2(heap->width * heap->first_block_size);
    return first_rows ? h5q_log2(first_rows) + 1 : 0;
}

/* The size of the direct block that holds an offset. */
uint64_t h5q_fractal_direct_size_at(const h5q_fractal_header *heap, uint64_t offset);
/* The bytes that objects could take in all blocks that the root spans. */
uint64_t h5q_fractal_capacity(const h5q_fractal_header *heap);

#endif
