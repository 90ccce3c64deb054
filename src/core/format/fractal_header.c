#include "core/format/fractal_header.h"

#include "core/base/checksum.h"

enum { BEFORE_FLAGS = H5Q_SIGNATURE_SIZE + 1 + 2 * sizeof(uint16_t), MOST_OFFSET_BITS = 64 };

static void decode_statistics(h5q_cursor *c, h5q_fractal_header *heap) {
    heap->last_huge_key = h5q_length(c);
    heap->huge_tree = h5q_address(c);
    heap->free_bytes = h5q_length(c);
    heap->free_space_manager = h5q_address(c);
    heap->managed_space = h5q_length(c);
    heap->allocated_space = h5q_length(c);
    heap->next_block = h5q_length(c);
    heap->managed_count = h5q_length(c);
    heap->huge_bytes = h5q_length(c);
    heap->huge_count = h5q_length(c);
    heap->tiny_bytes = h5q_length(c);
    heap->tiny_count = h5q_length(c);
}

static void decode_table(h5q_cursor *c, h5q_fractal_header *heap) {
    heap->width = h5q_u16(c);
    heap->first_block_size = h5q_length(c);
    heap->largest_direct_size = h5q_length(c);
    heap->offset_bits = h5q_u16(c);
    heap->first_root_rows = h5q_u16(c);
    heap->root = h5q_address(c);
    heap->root_rows = h5q_u16(c);
    h5q_need(c,
             h5q_is_power_of_two(heap->width) && h5q_is_power_of_two(heap->first_block_size) &&
                 h5q_is_power_of_two(heap->largest_direct_size) &&
                 heap->first_block_size <= heap->largest_direct_size &&
                 heap->largest_direct_size <= UINT32_MAX && heap->offset_bits <= MOST_OFFSET_BITS &&
                 heap->root_rows <= MOST_OFFSET_BITS,
             "bad doubling table");
}

h5q_cursor h5q_read_fractal_header(const h5q_address_space *space, uint64_t address, h5q_buffer *bytes,
                                   h5q_fractal_header *heap, h5q_error *err) {
    const char *what = "fractal heap header";
    uint8_t start[BEFORE_FLAGS];
    h5q_cursor c = h5q_peek(space, address, start, sizeof start, what, err);
    *heap = (h5q_fractal_header){.address = address, .offset_size = space->info.offset_size};
    h5q_signature(&c, H5Q_FRACTAL_HEADER_SIGNATURE);
    h5q_version_byte(&c, H5Q_FRACTAL_VERSION, H5Q_FRACTAL_VERSION);
    heap->id_size = h5q_u16(&c);
    heap->pipeline_size = h5q_u16(&c);

    size_t size = h5q_fractal_header_size(&space->info);
    if (heap->pipeline_size) size += c.length_size + H5Q_FRACTAL_MASK_SIZE + heap->pipeline_size;
    c = h5q_load(space, address, size, bytes, what, err);
    h5q_trailing_checksum(&c);
    h5q_skip(&c, BEFORE_FLAGS);
    heap->flags = h5q_u8(&c);
    heap->largest_managed = h5q_u32(&c);
    decode_statistics(&c, heap);
    decode_table(&c, heap);
    return c;
}

uint64_t h5q_fractal_direct_size_at(const h5q_fractal_header *heap, uint64_t offset) {
    uint64_t size = h5q_fractal_block_size(heap, h5q_fractal_row_at(heap, offset));
    return size <= heap->largest_direct_size ? size : h5q_fractal_direct_size_at(heap, offset % size);
}

/* A table's capacity follows from those of the smaller tables that are its children. */
uint64_t h5q_fractal_capacity(const h5q_fractal_header *heap) {
    size_t prefix = h5q_fractal_direct_prefix(heap);
    if (heap->root_rows == 0) return heap->allocated_space ? heap->first_block_size - prefix : 0;
    uint64_t by_rows[MOST_OFFSET_BITS + 1] = {0};
    for (unsigned row = 0; row < heap->root_rows; row++) {
        uint64_t size = h5q_fractal_block_size(heap, row);
        uint64_t child =
            size <= heap->largest_direct_size ? size - prefix : by_rows[h5q_fractal_row_at(heap, size)];
        by_rows[row + 1] = by_rows[row] + heap->width * child;
    }
    return by_rows[heap->root_rows];
}
