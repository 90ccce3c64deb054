/* A whole heap is built at once. Objects fill the direct blocks in order, and a block that is too small for
 * the next object is never allocated. There is no free-space manager: libhdf5 makes one when it needs it, and
 * goes on from the block after our last. */
#include "core/base/checksum.h"
#include "core/format/dense.h"
#include "core/format/encoders.h"
#include "core/format/fractal_heap.h"

#include <assert.h>

/* libhdf5's choices. */
enum { WIDTH = 4, LARGEST_DIRECT = 65536, LARGEST_MANAGED = 4096, FIRST_ROOT_ROWS = 1, ID_LENGTH_WIDTH = 2 };
enum { FIRST_LINK_BLOCK = 512, FIRST_ATTRIBUTE_BLOCK = 1024 };
enum { MOST_ROWS = 32 };

typedef struct {
    uint64_t offset, size, address;
} block;

typedef struct {
    h5q_image *out, *ids;
    uint64_t address, first_block_size;
    unsigned id_size, offset_width;

    h5q_vector blocks; /* the direct ones, by offset */
    size_t next_block; /* the first that no indirect block points at yet */
    uint64_t end;      /* the offset after the last of them */
    uint64_t managed_count, managed_bytes, allocated_bytes;
    h5q_image huge_records;
    uint64_t huge_count, huge_bytes;
} heap;

/* ---- The doubling table ---- */

static uint64_t row_block_size(const heap *h, unsigned row) {
    return row ? h->first_block_size << (row - 1) : h->first_block_size;
}

/* Also the span of a table with that many rows. */
static uint64_t row_offset(const heap *h, unsigned row) {
    return row ? WIDTH * row_block_size(h, row) : 0;
}

static unsigned row_at(const heap *h, uint64_t offset) {
    uint64_t first_rows = offset / (WIDTH * h->first_block_size);
    return first_rows ? h5q_log2(first_rows) + 1 : 0;
}

static uint64_t direct_size_at(const heap *h, uint64_t offset) {
    uint64_t size = row_block_size(h, row_at(h, offset));
    return size <= LARGEST_DIRECT ? size : direct_size_at(h, offset % size);
}

static size_t direct_prefix_size(const heap *h) {
    return H5Q_SIGNATURE_SIZE + 1 + H5Q_NEW_OFFSET_SIZE + h->offset_width + H5Q_CHECKSUM_SIZE;
}

/* The bytes that objects could take in a table of that many rows. */
static uint64_t table_capacity(const heap *h, unsigned rows) {
    uint64_t capacity = 0;
    for (unsigned row = 0; row < rows; row++) {
        uint64_t size = row_block_size(h, row);
        capacity += WIDTH * (size <= LARGEST_DIRECT ? size - direct_prefix_size(h)
                                                    : table_capacity(h, row_at(h, size)));
    }
    return capacity;
}

/* ---- Blocks ---- */

static void put_block_prefix(const heap *h, const char *signature, uint64_t offset) {
    h5q_put_text(h->out, signature);
    h5q_put_u8(h->out, H5Q_FRACTAL_VERSION);
    h5q_put_address(h->out, h->address);
    h5q_put_uint(h->out, h->offset_width, offset);
}

static const block *last_block(const heap *h) {
    return h->blocks.count ? (const block *)h->blocks.items + h->blocks.count - 1 : NULL;
}

/* The checksum is of the whole block, in which its own field is still zero. */
static void end_direct_block(const heap *h) {
    const block *b = last_block(h);
    if (!b) return;
    size_t start = b->address - h->out->origin;
    h5q_pad(h->out, start, b->size);
    if (h5q_ok(h->out->err))
        h5q_patch_uint(h->out, start + direct_prefix_size(h) - H5Q_CHECKSUM_SIZE, H5Q_CHECKSUM_SIZE,
                       h5q_lookup3(h->out->bytes + start, b->size));
}

static const block *begin_direct_block(heap *h, size_t needed) {
    end_direct_block(h);
    while (direct_size_at(h, h->end) < direct_prefix_size(h) + needed) h->end += direct_size_at(h, h->end);
    block *b = h5q_vector_push(&h->blocks, sizeof *b, h->out->err);
    if (!b) return NULL;
    *b = (block){h->end, direct_size_at(h, h->end), h5q_next_address(h->out)};
    h->end += b->size;
    h->allocated_bytes += b->size;
    put_block_prefix(h, H5Q_FRACTAL_DIRECT_SIGNATURE, b->offset);
    h5q_extend(h->out, H5Q_CHECKSUM_SIZE);
    return b;
}

static uint64_t encode_indirect_block(heap *h, uint64_t offset, unsigned rows) {
    assert(rows <= MOST_ROWS);
    const block *blocks = h->blocks.items;
    uint64_t children[MOST_ROWS * WIDTH], at = offset;
    for (unsigned i = 0; i < rows * WIDTH; i++) {
        uint64_t size = row_block_size(h, i / WIDTH);
        if (h->next_block == h->blocks.count || blocks[h->next_block].offset >= at + size)
            children[i] = H5Q_NO_ADDRESS;
        else if (size <= LARGEST_DIRECT)
            children[i] = blocks[h->next_block++].address;
        else
            children[i] = encode_indirect_block(h, at, row_at(h, size));
        at += size;
    }
    size_t start = h->out->size;
    put_block_prefix(h, H5Q_FRACTAL_INDIRECT_SIGNATURE, offset);
    for (unsigned i = 0; i < rows * WIDTH; i++) h5q_put_address(h->out, children[i]);
    h5q_put_checksum(h->out, start);
    return h->out->origin + start;
}

/* ---- Objects ---- */

static void add_managed(heap *h, h5q_span object) {
    const block *b = last_block(h);
    if (!b || h5q_next_address(h->out) + object.size > b->address + b->size)
        b = begin_direct_block(h, object.size);
    if (!b) return;
    h5q_put_u8(h->ids, H5Q_FRACTAL_MANAGED << H5Q_FRACTAL_ID_KIND_SHIFT);
    h5q_put_uint(h->ids, h->offset_width, b->offset + h5q_next_address(h->out) - b->address);
    h5q_put_uint(h->ids, ID_LENGTH_WIDTH, object.size);
    h5q_put_bytes(h->out, object.data, object.size);
    h->managed_count++;
    h->managed_bytes += object.size;
}

static void add_huge_id(heap *h) {
    h5q_put_u8(h->ids, H5Q_FRACTAL_HUGE << H5Q_FRACTAL_ID_KIND_SHIFT);
    h5q_put_uint(h->ids, h->id_size - 1, ++h->huge_count);
}

/* Returns the address of their B-tree. Their keys count from 1, as their ids did. */
static uint64_t encode_huge_objects(heap *h, const h5q_named_message *messages, size_t count) {
    if (h->huge_count == 0) return H5Q_NO_ADDRESS;
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++) {
        h5q_span object = messages[i].body;
        if (object.size <= LARGEST_MANAGED) continue;
        h5q_put_address(&h->huge_records, h5q_next_address(h->out));
        h5q_put_length(&h->huge_records, object.size);
        h5q_put_length(&h->huge_records, ++key);
        h5q_put_bytes(h->out, object.data, object.size);
        h->huge_bytes += object.size;
    }
    return h5q_encode_btree2(h->out, H5Q_BTREE2_HUGE, &h->huge_records, h->huge_count);
}

/* ---- The header ---- */

/* 0 if the root is a direct block, or absent. libhdf5 expects the number to double as the heap grows. */
static unsigned root_rows(const heap *h) {
    if (h->end <= h->first_block_size) return 0;
    unsigned rows = FIRST_ROOT_ROWS, most = row_at(h, UINT64_C(1) << 8 * h->offset_width);
    while (rows <= row_at(h, h->end - 1)) rows *= 2;
    return (unsigned)h5q_min(rows, most);
}

/* The managed space is all that the root spans, whether its blocks are allocated or not. */
static void encode_header(const heap *h, h5q_image *out, uint64_t root, uint64_t huge_tree) {
    enum { NO_PIPELINE = 0, NO_TINY_OBJECTS = 0 };
    unsigned rows = root_rows(h);
    uint64_t span = h->end, capacity = h->end ? h->end - direct_prefix_size(h) : 0;
    if (rows) {
        span = row_offset(h, rows);
        capacity = table_capacity(h, rows);
    }
    h5q_put_text(out, H5Q_FRACTAL_HEADER_SIGNATURE);
    h5q_put_u8(out, H5Q_FRACTAL_VERSION);
    h5q_put_u16(out, h->id_size);
    h5q_put_u16(out, NO_PIPELINE);
    h5q_put_u8(out, H5Q_FRACTAL_CHECKSUMS_BLOCKS);
    h5q_put_u32(out, LARGEST_MANAGED);
    h5q_put_length(out, h->huge_count); /* the last key in use */
    h5q_put_address(out, huge_tree);
    h5q_put_length(out, capacity - h->managed_bytes);
    h5q_put_address(out, H5Q_NO_ADDRESS); /* no free-space manager */
    h5q_put_length(out, span);
    h5q_put_length(out, h->allocated_bytes);
    h5q_put_length(out, rows ? h->end : 0); /* where the next block goes */
    h5q_put_length(out, h->managed_count);
    h5q_put_length(out, h->huge_bytes);
    h5q_put_length(out, h->huge_count);
    h5q_put_length(out, NO_TINY_OBJECTS);
    h5q_put_length(out, NO_TINY_OBJECTS);
    h5q_put_u16(out, WIDTH);
    h5q_put_length(out, h->first_block_size);
    h5q_put_length(out, LARGEST_DIRECT);
    h5q_put_u16(out, 8 * (uint64_t)h->offset_width);
    h5q_put_u16(out, FIRST_ROOT_ROWS);
    h5q_put_address(out, root);
    h5q_put_u16(out, rows);
    h5q_put_checksum(out, 0);
}

uint64_t h5q_encode_fractal_heap(h5q_image *out, h5q_message_type type, const h5q_named_message *messages,
                                 size_t count, h5q_image *ids) {
    bool of_links = type == H5Q_MESSAGE_LINK;
    heap h = {.out = out,
              .ids = ids,
              .address = h5q_next_address(out),
              .first_block_size = of_links ? FIRST_LINK_BLOCK : FIRST_ATTRIBUTE_BLOCK,
              .id_size = of_links ? H5Q_LINK_ID_SIZE : H5Q_ATTRIBUTE_ID_SIZE,
              .huge_records.err = out->err};
    h.offset_width = h.id_size - 1 - ID_LENGTH_WIDTH;

    /* The blocks and the header point at each other, so the header's room is set aside first. */
    const h5q_file_info sizes = {.offset_size = H5Q_NEW_OFFSET_SIZE, .length_size = H5Q_NEW_LENGTH_SIZE};
    size_t start = out->size;
    h5q_extend(out, h5q_fractal_header_size(&sizes));
    for (size_t i = 0; i < count && h5q_ok(out->err); i++) {
        if (messages[i].body.size <= LARGEST_MANAGED)
            add_managed(&h, messages[i].body);
        else
            add_huge_id(&h);
    }
    end_direct_block(&h);
    uint64_t root = h.blocks.count ? last_block(&h)->address : H5Q_NO_ADDRESS;
    if (root_rows(&h)) root = encode_indirect_block(&h, 0, root_rows(&h));
    uint64_t huge_tree = encode_huge_objects(&h, messages, count);

    h5q_image header = {.err = out->err};
    encode_header(&h, &header, root, huge_tree);
    if (h5q_ok(out->err)) memcpy(out->bytes + start, header.bytes, header.size);
    h5q_free_image(&header);
    h5q_free_image(&h.huge_records);
    h5q_vector_free(&h.blocks);
    return h.address;
}
