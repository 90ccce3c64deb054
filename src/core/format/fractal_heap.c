#include "core/format/fractal_heap.h"

#include "core/base/checksum.h"
#include "core/filter/pipeline.h"
#include "core/format/btree2.h"
#include "core/format/free_space.h"
#include "core/format/message/pipeline.h"

#include <assert.h>
#include <stdlib.h>

static const char what_block[] = "fractal heap block";

/* Bytes in the file that may have passed through the heap's filters. */
typedef struct {
    uint64_t address, stored_size, size;
    uint32_t mask;
} stored_bytes;

struct h5q_fractal_heap {
    const h5q_address_space *space;
    h5q_fractal_header header;
    unsigned offset_width, length_width; /* in an id */
    stored_bytes root;
    h5q_pipeline pipeline;
    h5q_decoder decoder;
    h5q_arena arena;
    h5q_node_cache nodes;
    h5q_buffer stored;
    bool has_given_object;
};

static bool decode_header(h5q_fractal_heap *heap, uint64_t address, h5q_error *err) {
    const h5q_fractal_header *header = &heap->header;
    h5q_cursor c = h5q_read_fractal_header(heap->space, address, &heap->stored, &heap->header, err);
    heap->offset_width = h5q_fractal_offset_width(header);
    heap->length_width = h5q_fractal_length_width(header);
    heap->root = (stored_bytes){header->root, header->first_block_size, header->first_block_size, 0};
    if (header->pipeline_size) {
        heap->root.stored_size = h5q_length(&c);
        heap->root.mask = h5q_u32(&c);
        heap->pipeline.filters = h5q_decode_filters(heap->space, &c, &heap->arena, &heap->pipeline.count);
    }
    return h5q_ok(err);
}

h5q_fractal_heap *h5q_open_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_error *err) {
    h5q_fractal_heap *heap = h5q_alloc_zeroed(1, sizeof *heap, err);
    if (!heap) return NULL;
    heap->space = space;
    heap->arena.budget = space->options->max_header_bytes;
    if (decode_header(heap, address, err)) return heap;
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

static h5q_cursor load_stored(h5q_fractal_heap *heap, stored_bytes where, const char *what, h5q_error *err) {
    const h5q_address_space *space = heap->space;
    h5q_cursor c = h5q_load(space, where.address, where.stored_size, &heap->stored, what, err);
    if (!heap->pipeline.count || !h5q_ok(err) ||
        !h5q_within_heap_limit(space, where.address, where.size, what, err))
        return c;
    h5q_encoded encoded = {
        .bytes = {c.bytes, c.size}, .mask = where.mask, .size = where.size, .offset = c.origin};
    h5q_span plain = h5q_decode(&heap->decoder, &heap->pipeline, &encoded, err);
    c = h5q_cursor_at(space, where.address, plain, what, err);
    h5q_need(&c, plain.size == where.size, "decodes to the wrong size");
    return c;
}

static void decode_block_prefix(const h5q_fractal_header *header, h5q_cursor *c, uint64_t start) {
    h5q_version_byte(c, H5Q_FRACTAL_VERSION, H5Q_FRACTAL_VERSION);
    h5q_need(c, h5q_address(c) == header->address, "belongs to another heap");
    h5q_need(c, h5q_uint(c, h5q_fractal_offset_width(header)) == start, "is in the wrong place");
}

/* Copy the block at `c` and check it. The checksum covers the whole block, with zeros in its own place. */
static bool copy_direct_block(const h5q_fractal_header *header, h5q_cursor c, uint64_t start,
                              h5q_buffer *copy) {
    h5q_signature(&c, H5Q_FRACTAL_DIRECT_SIGNATURE);
    decode_block_prefix(header, &c, start);
    if (!h5q_ok(c.err) || !h5q_buffer_reserve(copy, c.size, c.err)) return false;
    memmove(copy->data, c.bytes, c.size);
    if (!(header->flags & H5Q_FRACTAL_CHECKSUMS_BLOCKS)) return true;
    uint32_t stored = h5q_u32(&c);
    if (!h5q_ok(c.err)) return false;
    memset(copy->data + c.position - H5Q_CHECKSUM_SIZE, 0, H5Q_CHECKSUM_SIZE);
    return h5q_need(&c, h5q_checksums_match(stored, h5q_lookup3(copy->data, c.size)), "wrong checksum");
}

bool h5q_read_direct_block(const h5q_address_space *space, const h5q_fractal_header *heap, uint64_t address,
                           uint64_t offset, h5q_buffer *bytes, h5q_error *err) {
    uint64_t size = h5q_fractal_direct_size_at(heap, offset);
    return copy_direct_block(heap, h5q_load(space, address, size, bytes, what_block, err), offset, bytes);
}

bool h5q_read_indirect_block(const h5q_address_space *space, const h5q_fractal_header *heap, uint64_t address,
                             uint64_t offset, unsigned rows, uint64_t *children, h5q_error *err) {
    uint64_t count = rows * heap->width;
    uint64_t size = h5q_fractal_indirect_size(heap, rows);
    h5q_buffer bytes = {0};
    h5q_cursor c = h5q_load(space, address, size, &bytes, what_block, err);
    h5q_signature(&c, H5Q_FRACTAL_INDIRECT_SIGNATURE);
    h5q_trailing_checksum(&c);
    decode_block_prefix(heap, &c, offset);
    for (uint64_t i = 0; i < count; i++) children[i] = h5q_address(&c);
    h5q_buffer_free(&bytes);
    return h5q_ok(err);
}

static h5q_cursor direct_block(h5q_fractal_heap *heap, stored_bytes block, uint64_t start, h5q_error *err) {
    h5q_node *node = h5q_find_node(&heap->nodes, block.address, block.size);
    if (!node->last_use && h5q_ok(err) &&
        copy_direct_block(&heap->header, load_stored(heap, block, what_block, err), start, &node->bytes))
        h5q_mark_node_valid(&heap->nodes, node);
    return h5q_cursor_at(heap->space, block.address,
                         (h5q_span){node->bytes.data, h5q_ok(err) ? block.size : 0}, what_block, err);
}

/* A block of the table: direct if it has no rows. */
typedef struct {
    stored_bytes where;
    uint64_t start; /* in the heap's address space */
    unsigned rows;
} table_block;

static table_block root_block(const h5q_fractal_heap *heap) {
    return (table_block){heap->root, 0, heap->header.root_rows};
}

/* The first two rows both have blocks of the first size. */
static unsigned direct_rows_of(const h5q_fractal_heap *heap) {
    return h5q_log2(heap->header.largest_direct_size / heap->header.first_block_size) + 2;
}

/* The bytes that the first `count` children take in an indirect block. */
static uint64_t children_size(const h5q_fractal_heap *heap, uint64_t count) {
    const h5q_file_info *info = &heap->space->info;
    uint64_t filtered = heap->pipeline.count ? h5q_min(count, direct_rows_of(heap) * heap->header.width) : 0;
    return count * info->offset_size + filtered * (info->length_size + H5Q_FRACTAL_MASK_SIZE);
}

static uint64_t size_in_file(const h5q_fractal_heap *heap, table_block block) {
    if (!block.rows) return block.where.stored_size;
    return h5q_fractal_block_prefix(&heap->header) + children_size(heap, block.rows * heap->header.width) +
           H5Q_CHECKSUM_SIZE;
}

/* The child of an indirect block that holds `offset`. It has fewer rows than its parent. */
static table_block descend(h5q_fractal_heap *heap, table_block parent, uint64_t offset, h5q_error *err) {
    assert(parent.rows > 0);
    uint64_t first_row_size = heap->header.width * heap->header.first_block_size,
             within = offset - parent.start;
    unsigned row = h5q_fractal_row_at(&heap->header, within);
    uint64_t size = h5q_fractal_block_size(&heap->header, row);
    uint64_t row_start = h5q_fractal_row_offset(&heap->header, row), column = (within - row_start) / size;

    unsigned direct_rows = direct_rows_of(heap);
    h5q_cursor c =
        h5q_checked_node(&heap->nodes, heap->space, parent.where.address, size_in_file(heap, parent),
                         H5Q_FRACTAL_INDIRECT_SIGNATURE, what_block, err);
    decode_block_prefix(&heap->header, &c, parent.start);
    h5q_need(&c, row < parent.rows && (row < direct_rows || size >= first_row_size),
             "an object lies outside it");
    h5q_skip(&c, children_size(heap, row * heap->header.width + column));

    table_block child = {{h5q_address(&c), size, size, 0}, parent.start + row_start + column * size, 0};
    if (row >= direct_rows) {
        child.rows = (unsigned)h5q_max(h5q_fractal_row_at(&heap->header, size), 1);
    } else if (heap->pipeline.count) {
        child.where.stored_size = h5q_length(&c);
        child.where.mask = h5q_u32(&c);
    }
    return child;
}

/* Where to note that a direct block is sound. NULL if its bytes may change, or cannot be read in part. */
static _Atomic uint64_t *soundness_slot(const h5q_fractal_heap *heap, uint64_t address) {
    const h5q_address_space *space = heap->space;
    if (!space->sound_blocks || space->editor || space->claims || h5q_may_be_changing(space) ||
        heap->pipeline.count || address == 0)
        return NULL;
    return &space->sound_blocks->addresses[address % H5Q_SOUND_BLOCK_SLOTS];
}

static h5q_cursor managed_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    uint64_t offset = h5q_uint(id, heap->offset_width), size = h5q_uint(id, heap->length_width);
    table_block block = root_block(heap);
    while (block.rows && h5q_ok(id->err)) block = descend(heap, block, offset, id->err);
    uint64_t address = block.where.address, within = offset - block.start;
    bool is_after_prefix = within >= h5q_fractal_direct_prefix(&heap->header);

    /* A look-up of one name would spend most of its time on the checksum of a block that it has seen before.
     */
    _Atomic uint64_t *slot = heap->has_given_object ? NULL : soundness_slot(heap, address);
    heap->has_given_object = true;
    if (slot && *slot == address && is_after_prefix && h5q_add(within, size) <= block.where.size)
        return h5q_load(heap->space, h5q_add(address, within), size, &heap->stored, what, id->err);

    h5q_cursor c = direct_block(heap, block.where, block.start, id->err);
    if (slot && h5q_ok(id->err)) *slot = address;
    h5q_need(&c, is_after_prefix, "an object lies in its prefix");
    h5q_skip(&c, within);
    return h5q_subcursor(&c, size, what);
}

static stored_bytes decode_huge_place(const h5q_fractal_heap *heap, h5q_cursor *c) {
    stored_bytes where = {.address = h5q_address(c)};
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
    if (info->offset_size + info->length_size + (filtered ? H5Q_FRACTAL_MASK_SIZE + info->length_size : 0) <
        heap->header.id_size)
        return filtered ? H5Q_BTREE2_HUGE_DIRECT_FILTERED : H5Q_BTREE2_HUGE_DIRECT;
    return filtered ? H5Q_BTREE2_HUGE_FILTERED : H5Q_BTREE2_HUGE;
}

static h5q_cursor huge_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    h5q_btree2_kind kind = huge_tree_kind(heap);
    h5q_cursor place = *id;
    if (kind < H5Q_BTREE2_HUGE_DIRECT) {
        uint64_t key = h5q_uint(id, (unsigned)h5q_min(sizeof key, heap->header.id_size - 1));
        h5q_btree2 tree;
        if (h5q_open_btree2(heap->space, heap->header.huge_tree, kind, &tree, id->err))
            h5q_need(id, h5q_search_btree2(&tree, &heap->nodes, compare_huge_key, &key, &place, id->err),
                     "its huge object is missing");
    }
    return load_stored(heap, decode_huge_place(heap, &place), what, id->err);
}

h5q_cursor h5q_fractal_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what) {
    unsigned first = h5q_u8(id), kind = first >> H5Q_FRACTAL_ID_KIND_SHIFT;
    if (kind == H5Q_FRACTAL_MANAGED) return managed_object(heap, id, what);
    if (kind == H5Q_FRACTAL_HUGE) return huge_object(heap, id, what);
    h5q_need(id, kind == H5Q_FRACTAL_TINY, "unknown kind of heap id");
    unsigned size = first & H5Q_FRACTAL_TINY_SIZE_MASK;
    if (heap->header.id_size > H5Q_FRACTAL_LONGEST_SHORT_TINY_ID) size = size << 8 | h5q_u8(id);
    return h5q_subcursor(id, size + 1, what);
}

uint64_t h5q_fractal_offset(const h5q_fractal_heap *heap, h5q_cursor id) {
    return h5q_u8(&id) >> H5Q_FRACTAL_ID_KIND_SHIFT == H5Q_FRACTAL_MANAGED ? h5q_uint(&id, heap->offset_width)
                                                                           : 0;
}

uint64_t h5q_fractal_object_count(const h5q_fractal_heap *heap) {
    return h5q_add(h5q_add(heap->header.managed_count, heap->header.huge_count), heap->header.tiny_count);
}

typedef struct {
    h5q_fractal_heap *heap;
    h5q_vector blocks;  /* of table_block: the indirect ones among those listed */
    h5q_vector extents; /* not yet prefetched */
    uint64_t bytes;     /* listed so far */
} heap_plan;

static bool plan_bytes(heap_plan *plan, uint64_t address, uint64_t size) {
    h5q_add_extent(&plan->extents, address, size);
    plan->bytes = h5q_add(plan->bytes, h5q_max(size, 1));
    return plan->bytes < H5Q_MOST_PLANNED_BYTES;
}

static bool plan_block(heap_plan *plan, table_block block, h5q_error *err) {
    if (block.where.address == H5Q_NO_ADDRESS) return true;
    table_block *kept = block.rows ? h5q_vector_push(&plan->blocks, sizeof *kept, err) : NULL;
    if (kept) *kept = block;
    return h5q_ok(err) && plan_bytes(plan, block.where.address, size_in_file(plan->heap, block));
}

static bool plan_huge_object(void *context, h5q_cursor *record) {
    heap_plan *plan = context;
    stored_bytes where = decode_huge_place(plan->heap, record);
    return h5q_ok(record->err) && plan_bytes(plan, where.address, where.stored_size);
}

/* The first fault ends it, as the reads that follow will meet and report that. */
void h5q_prefetch_fractal_heap(h5q_fractal_heap *heap) {
    if (!h5q_wants_prefetch(heap->space)) return;
    h5q_error err;
    heap_plan plan = {.heap = heap};
    bool going = plan_block(&plan, root_block(heap), h5q_clear(&err));
    h5q_btree2 tree;
    if (going && heap->header.huge_tree != H5Q_NO_ADDRESS)
        going =
            h5q_open_btree2(heap->space, heap->header.huge_tree, huge_tree_kind(heap), &tree, &err) &&
            h5q_walk_btree2(&tree, &(h5q_btree2_visitor){.visit = plan_huge_object, .context = &plan}, &err);
    for (size_t next = 0; plan.extents.count;) {
        h5q_prefetch(heap->space, plan.extents.items, plan.extents.count, H5Q_METADATA);
        plan.extents.count = 0;
        for (size_t level_end = plan.blocks.count; going && next < level_end; next++) {
            table_block parent = ((const table_block *)plan.blocks.items)[next];
            uint64_t offset = parent.start;
            for (uint64_t i = 0; going && i < parent.rows * heap->header.width; i++) {
                table_block child = descend(heap, parent, offset, &err);
                going = h5q_ok(&err) && plan_block(&plan, child, &err);
                offset = h5q_add(offset, child.where.size);
            }
        }
    }
    h5q_vector_free(&plan.blocks);
    h5q_vector_free(&plan.extents);
}

/* Each block states its own start, so none can be reached twice. */
static bool verify_block(h5q_fractal_heap *heap, table_block block, h5q_damage *damage, h5q_error *err) {
    if (block.where.address == H5Q_NO_ADDRESS) return true;
    if (!block.rows) direct_block(heap, block.where, block.start, err);
    uint64_t offset = block.start;
    for (uint64_t entry = 0; entry < block.rows * heap->header.width && offset < UINT64_MAX; entry++) {
        table_block child = descend(heap, block, offset, err);
        if (!h5q_ok(err)) break;
        if (!verify_block(heap, child, damage, err)) return false;
        offset = h5q_add(offset, child.where.size);
    }
    return h5q_ok(err) || h5q_step_over(damage, err);
}

static bool claim_huge_object(void *context, h5q_cursor *record) {
    const h5q_fractal_heap *heap = context;
    stored_bytes where = decode_huge_place(heap, record);
    if (h5q_ok(record->err))
        h5q_claim_as(heap->space, where.address, where.stored_size, H5Q_CLAIMED_HUGE_OBJECT);
    return h5q_ok(record->err);
}

/* Only the tree knows of a huge object that no entry names any more. Verifying the tree reports its faults.
 */
static void claim_huge_objects(h5q_fractal_heap *heap) {
    h5q_error ignored;
    h5q_btree2 tree;
    if (heap->space->claims && heap->header.huge_tree != H5Q_NO_ADDRESS &&
        h5q_open_btree2(heap->space, heap->header.huge_tree, huge_tree_kind(heap), &tree,
                        h5q_clear(&ignored)))
        h5q_walk_btree2(&tree, &(h5q_btree2_visitor){.visit = claim_huge_object, .context = heap}, &ignored);
}

bool h5q_verify_fractal_heap(const h5q_address_space *space, uint64_t address, h5q_damage *damage,
                             h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    h5q_fractal_heap *heap = h5q_open_fractal_heap(space, address, err);
    if (!heap) return h5q_step_over(damage, err);
    claim_huge_objects(heap);
    bool finished = verify_block(heap, root_block(heap), damage, err) &&
                    h5q_verify_btree2(space, heap->header.huge_tree, huge_tree_kind(heap), damage, err) &&
                    h5q_verify_free_space(space, heap->header.free_space_manager, damage, err);
    h5q_close_fractal_heap(heap);
    return finished;
}
