#include "core/format/fractal_heap_encode.h"

#include "core/base/checksum.h"
#include "core/format/dense.h"
#include "core/format/encoders.h"

#include <assert.h>

/* libhdf5's choices. */
enum { WIDTH = 4, LARGEST_DIRECT = 65536, LARGEST_MANAGED = 4096, FIRST_ROOT_ROWS = 1, ID_LENGTH_WIDTH = 2 };
enum { FIRST_LINK_BLOCK = 512, FIRST_ATTRIBUTE_BLOCK = 1024, MOST_ROWS = 32 };

/* ---- The parts ---- */

h5q_fractal_header h5q_new_fractal_heap(h5q_message_type type, uint64_t address, unsigned offset_size) {
    bool of_links = type == H5Q_MESSAGE_LINK;
    unsigned id_size = of_links ? H5Q_LINK_ID_SIZE : H5Q_ATTRIBUTE_ID_SIZE;
    return (h5q_fractal_header){.address = address,
                                .offset_size = offset_size,
                                .id_size = id_size,
                                .flags = H5Q_FRACTAL_CHECKSUMS_BLOCKS,
                                .offset_bits = 8 * (id_size - 1 - ID_LENGTH_WIDTH),
                                .first_root_rows = FIRST_ROOT_ROWS,
                                .largest_managed = LARGEST_MANAGED,
                                .width = WIDTH,
                                .first_block_size = of_links ? FIRST_LINK_BLOCK : FIRST_ATTRIBUTE_BLOCK,
                                .largest_direct_size = LARGEST_DIRECT,
                                .root = H5Q_NO_ADDRESS,
                                .huge_tree = H5Q_NO_ADDRESS,
                                .free_space_manager = H5Q_NO_ADDRESS};
}

void h5q_encode_fractal_header(h5q_image *out, const h5q_fractal_header *heap) {
    assert(heap->pipeline_size == 0);
    size_t start = out->size;
    h5q_put_text(out, H5Q_FRACTAL_HEADER_SIGNATURE);
    h5q_put_u8(out, H5Q_FRACTAL_VERSION);
    h5q_put_u16(out, heap->id_size);
    h5q_put_u16(out, heap->pipeline_size);
    h5q_put_u8(out, heap->flags);
    h5q_put_u32(out, heap->largest_managed);
    h5q_put_length(out, heap->last_huge_key);
    h5q_put_address(out, heap->huge_tree);
    h5q_put_length(out, heap->free_bytes);
    h5q_put_address(out, heap->free_space_manager);
    h5q_put_length(out, heap->managed_space);
    h5q_put_length(out, heap->allocated_space);
    h5q_put_length(out, heap->next_block);
    h5q_put_length(out, heap->managed_count);
    h5q_put_length(out, heap->huge_bytes);
    h5q_put_length(out, heap->huge_count);
    h5q_put_length(out, heap->tiny_bytes);
    h5q_put_length(out, heap->tiny_count);
    h5q_put_u16(out, heap->width);
    h5q_put_length(out, heap->first_block_size);
    h5q_put_length(out, heap->largest_direct_size);
    h5q_put_u16(out, heap->offset_bits);
    h5q_put_u16(out, heap->first_root_rows);
    h5q_put_address(out, heap->root);
    h5q_put_u16(out, heap->root_rows);
    h5q_put_checksum(out, start);
}

/* libhdf5 expects the root's rows to double as the heap grows. It counts as managed, and as free, all the
 * space that the root spans, whether its blocks are allocated or not. */
uint64_t h5q_book_direct_block(h5q_fractal_header *heap, size_t object_size, h5q_error *err) {
    assert(h5q_fractal_direct_prefix(heap) + object_size <= heap->largest_direct_size);
    uint64_t offset = heap->root_rows ? heap->next_block : heap->allocated_space;
    while (h5q_fractal_direct_size_at(heap, offset) < h5q_fractal_direct_prefix(heap) + object_size)
        offset += h5q_fractal_direct_size_at(heap, offset);
    uint64_t size = h5q_fractal_direct_size_at(heap, offset), span = UINT64_C(1) << heap->offset_bits;
    if (offset + size > span) {
        h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "the heap of links or attributes is full");
        return 0;
    }

    uint64_t old_capacity = h5q_fractal_capacity(heap);
    heap->allocated_space += size;
    heap->managed_space = size;
    if (offset > 0) {
        unsigned rows = heap->root_rows ? heap->root_rows : FIRST_ROOT_ROWS;
        while (rows <= h5q_fractal_row_at(heap, offset)) rows *= 2;
        heap->root_rows = (unsigned)h5q_min(rows, h5q_fractal_row_at(heap, span));
        heap->managed_space = h5q_fractal_row_offset(heap, heap->root_rows);
        heap->next_block = offset + size;
    }
    heap->free_bytes += h5q_fractal_capacity(heap) - old_capacity;
    return offset;
}

static void put_block_prefix(h5q_image *out, const h5q_fractal_header *heap, const char *signature,
                             uint64_t offset) {
    h5q_put_text(out, signature);
    h5q_put_u8(out, H5Q_FRACTAL_VERSION);
    h5q_put_address(out, heap->address);
    h5q_put_uint(out, h5q_fractal_offset_width(heap), offset);
}

void h5q_begin_direct_block(h5q_image *out, const h5q_fractal_header *heap, uint64_t offset) {
    assert(heap->flags & H5Q_FRACTAL_CHECKSUMS_BLOCKS);
    put_block_prefix(out, heap, H5Q_FRACTAL_DIRECT_SIGNATURE, offset);
    h5q_extend(out, H5Q_CHECKSUM_SIZE);
}

/* The checksum is of the whole block, with zeros in its own field. */
void h5q_seal_direct_block(const h5q_fractal_header *heap, uint8_t *block, size_t size) {
    uint8_t *field = block + h5q_fractal_block_prefix(heap);
    memset(field, 0, H5Q_CHECKSUM_SIZE);
    h5q_store_le(field, H5Q_CHECKSUM_SIZE, h5q_lookup3(block, size));
}

void h5q_encode_indirect_block(h5q_image *out, const h5q_fractal_header *heap, uint64_t offset, unsigned rows,
                               const uint64_t *children) {
    size_t start = out->size;
    put_block_prefix(out, heap, H5Q_FRACTAL_INDIRECT_SIGNATURE, offset);
    for (uint64_t i = 0; i < rows * heap->width; i++) h5q_put_address(out, children[i]);
    h5q_put_checksum(out, start);
}

void h5q_book_managed_object(h5q_fractal_header *heap, uint64_t offset, size_t size, uint8_t *id) {
    unsigned offset_width = h5q_fractal_offset_width(heap);
    memset(id, 0, heap->id_size);
    id[0] = H5Q_FRACTAL_MANAGED << H5Q_FRACTAL_ID_KIND_SHIFT;
    h5q_store_le(id + 1, offset_width, offset);
    h5q_store_le(id + 1 + offset_width, h5q_fractal_length_width(heap), size);
    heap->managed_count++;
    heap->free_bytes -= h5q_min(heap->free_bytes, size);
}

void h5q_book_huge_object(h5q_fractal_header *heap, h5q_extent stored, uint8_t *id, h5q_image *record) {
    id[0] = H5Q_FRACTAL_HUGE << H5Q_FRACTAL_ID_KIND_SHIFT;
    h5q_store_le(id + 1, heap->id_size - 1, ++heap->last_huge_key);
    heap->huge_count++;
    heap->huge_bytes += stored.size;
    h5q_put_address(record, stored.offset);
    h5q_put_length(record, stored.size);
    h5q_put_length(record, heap->last_huge_key);
}

/* ---- A whole heap at once ---- */

typedef struct {
    uint64_t offset, size, address;
} direct_block;

typedef struct {
    h5q_image *out;
    h5q_fractal_header header;
    h5q_vector blocks; /* of direct_block, by offset */
    size_t next_block; /* the first that no indirect block points at yet */
} heap_builder;

static const direct_block *last_block(const heap_builder *b) {
    return b->blocks.count ? (const direct_block *)b->blocks.items + b->blocks.count - 1 : NULL;
}

static void end_direct_block(const heap_builder *b) {
    const direct_block *block = last_block(b);
    if (!block) return;
    size_t start = block->address - b->out->origin;
    h5q_pad(b->out, start, block->size);
    if (h5q_ok(b->out->err)) h5q_seal_direct_block(&b->header, b->out->bytes + start, block->size);
    h5q_end_block(b->out, block->address);
}

static void add_managed(heap_builder *b, h5q_span object, uint8_t *id) {
    const direct_block *block = last_block(b);
    if (!block || h5q_next_address(b->out) + object.size > block->address + block->size) {
        end_direct_block(b);
        uint64_t offset = h5q_book_direct_block(&b->header, object.size, b->out->err);
        direct_block *added = h5q_vector_push(&b->blocks, sizeof *added, b->out->err);
        if (!added) return;
        uint64_t size = h5q_fractal_direct_size_at(&b->header, offset);
        *added = (direct_block){offset, size, h5q_begin_block(b->out, size)};
        h5q_begin_direct_block(b->out, &b->header, offset);
        block = added;
    }
    h5q_book_managed_object(&b->header, block->offset + h5q_next_address(b->out) - block->address,
                            object.size, id);
    h5q_put_bytes(b->out, object.data, object.size);
}

static uint64_t encode_table(heap_builder *b, uint64_t offset, unsigned rows) {
    assert(rows <= MOST_ROWS);
    const direct_block *blocks = b->blocks.items;
    uint64_t children[MOST_ROWS * WIDTH] = {0}, at = offset;
    for (unsigned i = 0; i < rows * WIDTH; i++) {
        uint64_t size = h5q_fractal_block_size(&b->header, i / WIDTH);
        if (b->next_block == b->blocks.count || blocks[b->next_block].offset >= at + size)
            children[i] = H5Q_NO_ADDRESS;
        else if (size <= LARGEST_DIRECT)
            children[i] = blocks[b->next_block++].address;
        else
            children[i] = encode_table(b, at, h5q_fractal_row_at(&b->header, size));
        at += size;
    }
    size_t pointers = (size_t)rows * WIDTH * b->header.offset_size;
    uint64_t address =
        h5q_begin_block(b->out, h5q_fractal_block_prefix(&b->header) + pointers + H5Q_CHECKSUM_SIZE);
    h5q_encode_indirect_block(b->out, &b->header, offset, rows, children);
    h5q_end_block(b->out, address);
    return address;
}

uint64_t h5q_encode_fractal_heap(h5q_image *out, h5q_message_type type, const h5q_named_message *messages,
                                 size_t count, h5q_image *ids) {
    enum { HEADER_SIZE = 146 }; /* with the widest offsets and lengths */
    heap_builder b = {
        out, .header = h5q_new_fractal_heap(type, h5q_begin_block(out, HEADER_SIZE), h5q_offset_size(out))};
    h5q_fractal_header *heap = &b.header;
    uint8_t *id = h5q_extend(ids, h5q_mul(count, heap->id_size));

    /* The blocks and the header point at each other, so the header's room is set aside first. */
    size_t start = out->size;
    h5q_encode_fractal_header(out, heap);
    for (size_t i = 0; i < count && h5q_ok(out->err); i++)
        if (messages[i].body.size <= LARGEST_MANAGED)
            add_managed(&b, messages[i].body, id + i * heap->id_size);
    end_direct_block(&b);
    if (b.blocks.count)
        heap->root = heap->root_rows ? encode_table(&b, 0, heap->root_rows) : last_block(&b)->address;

    h5q_image part = h5q_image_like(out);
    for (size_t i = 0; i < count && h5q_ok(out->err); i++) {
        h5q_span object = messages[i].body;
        if (object.size <= LARGEST_MANAGED) continue;
        uint64_t address = h5q_begin_block(out, object.size);
        h5q_book_huge_object(heap, (h5q_extent){address, object.size}, id + i * heap->id_size, &part);
        h5q_put_bytes(out, object.data, object.size);
        h5q_end_block(out, address);
    }
    if (heap->huge_count) heap->huge_tree = h5q_encode_btree2(out, H5Q_BTREE2_HUGE, &part, heap->huge_count);

    part.size = 0;
    h5q_encode_fractal_header(&part, heap);
    if (h5q_ok(out->err)) memcpy(out->bytes + start, part.bytes, part.size);
    h5q_free_image(&part);
    h5q_vector_free(&b.blocks);
    return heap->address;
}
