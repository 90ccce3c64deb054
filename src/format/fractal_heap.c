/* A heap's address space is a "doubling table": rows of `width` blocks, whose size doubles from the third
 * row on. Blocks up to a maximum size hold objects directly; a larger one is a smaller table of its own. */
#include "format/fractal_heap.h"

#include "base/checksum.h"
#include "filter/pipeline.h"
#include "format/btree2.h"
#include "format/free_space.h"
#include "format/message/pipeline.h"

#include <stdlib.h>

enum { ID_MANAGED, ID_HUGE, ID_TINY };
enum { BLOCKS_HAVE_CHECKSUMS = 0x02, LONGEST_SHORT_TINY_ID = 18 };

static const char what_block[] = "fractal heap block";

/* Bytes in the file that may have passed through the heap's filters. */
typedef struct {
    uint64_t address, stored_size, size;
    uint32_t mask;
} extent;

struct h5q_fractal_heap {
    const h5q_address_space *space;
    uint64_t address, huge_tree, free_space;
    unsigned id_size, flags, offset_width, length_width;
    uint64_t width, first_block_size, largest_direct_size;
    unsigned root_rows;
    extent root;
    h5q_pipeline pipeline;
    h5q_decoder decoder;
    h5q_arena arena;
    h5q_node_cache nodes;
    h5q_buffer stored;
};

static void decode_table(h5q_cursor *c, uint32_t largest_managed, h5q_fractal_heap *heap) {
    heap->width = h5q_u16(c);
    heap->first_block_size = h5q_length(c);
    heap->largest_direct_size = h5q_length(c);
    unsigned address_bits = h5q_u16(c);
    h5q_skip(c, 2); /* the rows that the root started with */
    heap->root = (extent){
        .address = h5q_address(c), .stored_size = heap->first_block_size, .size = heap->first_block_size};
    heap->root_rows = h5q_u16(c);
    heap->offset_width = (address_bits + 7) / 8;
    heap->length_width =
        (unsigned)h5q_min((h5q_log2(heap->largest_direct_size) + 7) / 8, h5q_width_of(largest_managed));
    h5q_need(c,
             h5q_is_power_of_two(heap->width) && h5q_is_power_of_two(heap->first_block_size) &&
                 h5q_is_power_of_two(heap->largest_direct_size) &&
                 heap->first_block_size <= heap->largest_direct_size &&
                 heap->largest_direct_size <= UINT32_MAX && address_bits <= 64 && heap->root_rows <= 64,
             "bad doubling table");
}

static bool decode_header(h5q_fractal_heap *heap, h5q_error *err) {
    const char *what = "fractal heap header";
    uint8_t start[9];
    h5q_cursor c = h5q_peek(heap->space, heap->address, start, sizeof start, what, err);
    h5q_signature(&c, "FRHP");
    h5q_version_byte(&c, 0, 0);
    heap->id_size = h5q_u16(&c);
    size_t pipeline_size = h5q_u16(&c), offset_size = c.offset_size, length_size = c.length_size;
    size_t size =
        26 + 12 * length_size + 3 * offset_size + (pipeline_size ? length_size + 4 + pipeline_size : 0);
    c = h5q_load(heap->space, heap->address, size, &heap->stored, what, err);
    h5q_trailing_checksum(&c);
    h5q_skip(&c, sizeof start);
    heap->flags = h5q_u8(&c);
    uint32_t largest_managed = h5q_u32(&c);
    h5q_skip(&c, length_size); /* the next huge id */
    heap->huge_tree = h5q_address(&c);
    h5q_skip(&c, length_size); /* the amount of free space */
    heap->free_space = h5q_address(&c);
    h5q_skip(&c, 8 * length_size); /* statistics */
    decode_table(&c, largest_managed, heap);
    if (pipeline_size) {
        heap->root.stored_size = h5q_length(&c);
        heap->root.mask = h5q_u32(&c);
        heap->pipeline.filters = h5q_decode_pipeline(&c, &heap->arena, &heap->pipeline.count);
    }
    return h5q_ok(err);
}

h5q_fractal_heap *h5q_open_fractal_heap(const h5q_address_space *v, uint64_t address, h5q_error *err) {
    h5q_fractal_heap *heap = h5q_alloc_zeroed(1, sizeof *heap, err);
    if (!heap) return NULL;
    heap->space = v;
    heap->address = address;
    heap->arena.budget = v->options->max_header_bytes;
    if (decode_header(heap, err)) return heap;
    h5q_close_fractal_heap(heap);
    return NULL;
}

void h5q_close_fractal_heap(h5q_fractal_heap *heap) {
    if (!heap) return;
    h5q_free_decoder(&heap->decoder);
    h5q_arena_free(&heap->arena);
    h5q_free_nodes(&heap->nodes);
    h5q_buffer_free(&heap->stored);
    free(heap);
}

static h5q_cursor load_extent(h5q_fractal_heap *heap, extent where, const char *what, h5q_error *err) {
    const h5q_address_space *v = heap->space;
    h5q_cursor c = h5q_load(v, where.address, where.stored_size, &heap->stored, what, err);
    if (!heap->pipeline.count || !h5q_ok(err) ||
        !h5q_within_heap_limit(v, where.address, where.size, what, err))
        return c;
    h5q_encoded encoded = {
        .bytes = {c.bytes, c.size}, .mask = where.mask, .size = where.size, .offset = c.origin};
    h5q_span plain = h5q_decode(&heap->decoder, &heap->pipeline, &encoded, err);
    c = h5q_cursor_at(v, where.address, plain, what, err);
    h5q_need(&c, plain.size == where.size, "decodes to the wrong size");
    return c;
}

static void decode_block_prefix(const h5q_fractal_heap *heap, h5q_cursor *c, uint64_t start) {
    h5q_version_byte(c, 0, 0);
    h5q_need(c, h5q_address(c) == heap->address, "belongs to another heap");
    h5q_need(c, h5q_uint(c, heap->offset_width) == start, "is in the wrong place");
}

/* The checksum covers the whole block, with zeros in its own place. */
static bool fill_direct_node(h5q_fractal_heap *heap, extent block, uint64_t start, h5q_node *node,
                             h5q_error *err) {
    h5q_cursor c = load_extent(heap, block, what_block, err);
    h5q_signature(&c, "FHDB");
    decode_block_prefix(heap, &c, start);
    if (!h5q_ok(err) || !h5q_buffer_reserve(&node->bytes, c.size, err)) return false;
    memcpy(node->bytes.data, c.bytes, c.size);
    if (!(heap->flags & BLOCKS_HAVE_CHECKSUMS)) return true;
    uint32_t stored = h5q_u32(&c);
    if (!h5q_ok(err)) return false;
    memset(node->bytes.data + c.position - 4, 0, 4);
    return h5q_need(&c, h5q_checksums_match(stored, h5q_lookup3(node->bytes.data, c.size)), "wrong checksum");
}

static h5q_cursor direct_block(h5q_fractal_heap *heap, extent block, uint64_t start, h5q_error *err) {
    h5q_node *node = h5q_find_node(&heap->nodes, block.address, block.size);
    if (!node->last_use && h5q_ok(err) && fill_direct_node(heap, block, start, node, err))
        h5q_mark_node_valid(&heap->nodes, node);
    return h5q_cursor_at(heap->space, block.address,
                         (h5q_span){node->bytes.data, h5q_ok(err) ? block.size : 0}, what_block, err);
}

/* A block of the table: direct if it has no rows. */
typedef struct {
    extent where;
    uint64_t start; /* in the heap's address space */
    unsigned rows;
} table_block;

static void decode_filtered_size(const h5q_fractal_heap *heap, h5q_cursor *c, extent *where) {
    if (!heap->pipeline.count) return;
    where->stored_size = h5q_length(c);
    where->mask = h5q_u32(c);
}

/* The child of an indirect block that holds `offset`. It has fewer rows than its parent. */
static table_block descend(h5q_fractal_heap *heap, table_block parent, uint64_t offset, h5q_error *err) {
    const h5q_file_info *info = &heap->space->info;
    uint64_t first_row_size = heap->width * heap->first_block_size, within = offset - parent.start;
    unsigned row = within < first_row_size ? 0 : h5q_log2(within) - h5q_log2(first_row_size) + 1;
    uint64_t size = row ? heap->first_block_size << (row - 1) : heap->first_block_size;
    uint64_t row_start = row ? first_row_size << (row - 1) : 0, column = (within - row_start) / size;

    unsigned direct_rows = h5q_log2(heap->largest_direct_size / heap->first_block_size) + 2;
    uint64_t direct = h5q_min(parent.rows, direct_rows) * heap->width, entry = row * heap->width + column;
    uint64_t filter_fields = heap->pipeline.count ? info->length_size + 4 : 0;
    uint64_t block_size = 9 + info->offset_size + heap->offset_width +
                          parent.rows * heap->width * info->offset_size + direct * filter_fields;
    h5q_cursor c = h5q_checked_node(&heap->nodes, heap->space, parent.where.address, block_size, "FHIB",
                                    what_block, err);
    decode_block_prefix(heap, &c, parent.start);
    h5q_need(&c, row < parent.rows && (row < direct_rows || size >= first_row_size),
             "an object lies outside it");
    h5q_skip(&c, entry * info->offset_size + h5q_min(entry, direct) * filter_fields);

    table_block child = {{h5q_address(&c), size, size, 0}, parent.start + row_start + column * size, 0};
    if (row < direct_rows)
        decode_filtered_size(heap, &c, &child.where);
    else
        child.rows = h5q_log2(size >> h5q_log2(first_row_size)) + 1;
    return child;
}

static h5q_cursor managed_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    uint64_t offset = h5q_uint(id, heap->offset_width), size = h5q_uint(id, heap->length_width);
    table_block block = {heap->root, 0, heap->root_rows};
    while (block.rows && h5q_ok(id->err)) block = descend(heap, block, offset, id->err);
    h5q_cursor c = direct_block(heap, block.where, block.start, id->err);
    h5q_skip(&c, offset - block.start);
    return h5q_subcursor(&c, size, what);
}

static extent decode_huge_extent(const h5q_fractal_heap *heap, h5q_cursor *c) {
    extent where = {.address = h5q_address(c)};
    where.size = where.stored_size = h5q_length(c);
    if (heap->pipeline.count) {
        where.mask = h5q_u32(c);
        where.size = h5q_length(c);
    }
    return where;
}

static int compare_huge_key(const void *key, h5q_cursor record) {
    h5q_skip(&record, record.size - record.length_size);
    return h5q_compare(h5q_length(&record), *(const uint64_t *)key);
}

/* An id holds the object's place if that fits, and otherwise a key into a tree of places. */
static h5q_btree2_kind huge_tree_kind(const h5q_fractal_heap *heap) {
    const h5q_file_info *info = &heap->space->info;
    bool filtered = heap->pipeline.count;
    if (info->offset_size + info->length_size + (filtered ? 4 + info->length_size : 0) < heap->id_size)
        return filtered ? H5Q_BTREE2_HUGE_DIRECT_FILTERED : H5Q_BTREE2_HUGE_DIRECT;
    return filtered ? H5Q_BTREE2_HUGE_FILTERED : H5Q_BTREE2_HUGE;
}

static h5q_cursor huge_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    h5q_btree2_kind kind = huge_tree_kind(heap);
    h5q_cursor place = *id;
    if (kind < H5Q_BTREE2_HUGE_DIRECT) {
        uint64_t key = h5q_uint(id, (unsigned)h5q_min(8, heap->id_size - 1));
        h5q_btree2 tree;
        if (h5q_open_btree2(heap->space, heap->huge_tree, kind, &tree, id->err))
            h5q_need(id, h5q_search_btree2(&tree, &heap->nodes, compare_huge_key, &key, &place, id->err),
                     "its huge object is missing");
    }
    return load_extent(heap, decode_huge_extent(heap, &place), what, id->err);
}

h5q_cursor h5q_fractal_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    unsigned first = h5q_u8(id), kind = first >> 4;
    if (kind == ID_MANAGED) return managed_object(heap, id, what);
    if (kind == ID_HUGE) return huge_object(heap, id, what);
    h5q_need(id, kind == ID_TINY, "unknown kind of heap id");
    unsigned size = heap->id_size <= LONGEST_SHORT_TINY_ID ? first & 0xf : (first & 0xf) << 8 | h5q_u8(id);
    return h5q_subcursor(id, size + 1, what);
}

uint64_t h5q_fractal_position(const h5q_fractal_heap *heap, h5q_cursor id) {
    return h5q_u8(&id) >> 4 == ID_MANAGED ? h5q_uint(&id, heap->offset_width) : 0;
}

/* Each block states its own start, so none can be reached twice. */
static bool verify_block(h5q_fractal_heap *heap, table_block block, h5q_damage *damage, h5q_error *err) {
    if (block.where.address == H5Q_NO_ADDRESS) return true;
    if (!block.rows) direct_block(heap, block.where, block.start, err);
    uint64_t offset = block.start;
    for (uint64_t entry = 0; entry < block.rows * heap->width && offset < UINT64_MAX; entry++) {
        table_block child = descend(heap, block, offset, err);
        if (!h5q_ok(err)) break;
        if (!verify_block(heap, child, damage, err)) return false;
        offset = h5q_add(offset, child.where.size);
    }
    return h5q_ok(err) || h5q_step_over(damage, err);
}

bool h5q_verify_fractal_heap(const h5q_address_space *v, uint64_t address, h5q_damage *damage,
                             h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(v, address, err);
    if (!heap) return h5q_step_over(damage, err);
    bool finished = verify_block(heap, (table_block){heap->root, 0, heap->root_rows}, damage, err) &&
                    h5q_verify_btree2(v, heap->huge_tree, huge_tree_kind(heap), damage, err) &&
                    h5q_verify_free_space(v, heap->free_space, damage, err);
    h5q_close_fractal_heap(heap);
    return finished;
}
