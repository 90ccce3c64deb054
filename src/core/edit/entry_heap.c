#include "core/edit/entry_heap.h"

#include "core/base/muting.h"
#include "core/format/fractal_heap_encode.h"
#include "core/format/message/attribute.h"

#include <stdlib.h>

/* Each commit copies the last direct block, so ours are smaller than libhdf5's. */
enum { LARGEST_DIRECT = 4096, LARGEST_MANAGED = 2048 };
enum { WIDEST_TABLE = 8, MOST_OFFSET_BITS = 40, MOST_CHILDREN = WIDEST_TABLE * MOST_OFFSET_BITS };

static size_t header_size(const h5q_editor *editor) {
    return h5q_fractal_header_size(&editor->space->info);
}

bool h5q_create_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_message_type type, h5q_error *err) {
    uint64_t address =
        h5q_allocate(&editor->allocator, header_size(editor), H5Q_METADATA, H5Q_IN_ONE_PAGE, err);
    *heap = (h5q_entry_heap){.header = h5q_new_fractal_heap(type, address, editor->space->info.offset_size),
                             .type = type,
                             .is_unsettled = true,
                             .has_looked_for_last = true};
    heap->header.largest_direct_size = LARGEST_DIRECT;
    heap->header.largest_managed = LARGEST_MANAGED;
    return h5q_ok(err);
}

static bool can_add_to(const h5q_editor *editor, const h5q_fractal_header *h, h5q_message_type type) {
    const h5q_fractal_header usual = h5q_new_fractal_heap(type, h->address, h->offset_size);
    bool has_usual_ids = h->id_size == usual.id_size && h->offset_bits == usual.offset_bits &&
                         h5q_fractal_length_width(h) == h5q_fractal_length_width(&usual);
    bool has_usual_table = h->width <= WIDEST_TABLE && h->first_block_size >= usual.first_block_size / 2 &&
                           h->largest_direct_size >= h->width * h->first_block_size &&
                           h->largest_managed + h5q_fractal_direct_prefix(h) <= h->largest_direct_size &&
                           h->root_rows <= h5q_fractal_row_at(h, UINT64_C(1) << usual.offset_bits);
    if (!has_usual_ids || !has_usual_table || h->pipeline_size || !(h->flags & H5Q_FRACTAL_CHECKSUMS_BLOCKS))
        return false;
    bool ends_in_table = h->root_rows
                             ? h->next_block > 0 && h->next_block <= h5q_fractal_row_offset(h, h->root_rows)
                             : h->allocated_space == (h->root == H5Q_NO_ADDRESS ? 0 : h->first_block_size);
    return ends_in_table && h5q_is_in_one_page(editor->space, (h5q_extent){h->address, header_size(editor)});
}

bool h5q_open_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, uint64_t address, h5q_message_type type,
                         h5q_error *err) {
    *heap = (h5q_entry_heap){.type = type};
    h5q_buffer bytes = {0};
    h5q_read_fractal_header(editor->space, address, &bytes, &heap->header, err);
    h5q_buffer_free(&bytes);
    return h5q_ok(err) && can_add_to(editor, &heap->header, type);
}

void h5q_close_entry_heap(h5q_editor *editor, h5q_entry_heap *heap) {
    if (heap->huge) h5q_unload_record_tree(editor, heap->huge);
    free(heap->huge);
    heap->huge = NULL;
    h5q_free_image(&heap->last);
}

/* ---- The table of blocks ---- */

/* An indirect block, or a direct one if it has no rows. */
typedef struct {
    uint64_t address, offset;
    unsigned rows;
} table_block;

/* Load the children of an indirect block, all undefined if it has no address. */
static bool read_children(const h5q_editor *editor, const h5q_entry_heap *heap, table_block block,
                          uint64_t *children, h5q_error *err) {
    for (size_t i = 0; i < block.rows * heap->header.width; i++) children[i] = H5Q_NO_ADDRESS;
    return block.address == H5Q_NO_ADDRESS ||
           h5q_read_indirect_block(editor->space, &heap->header, block.address, block.offset, block.rows,
                                   children, err);
}

static bool write_children(h5q_editor *editor, const h5q_entry_heap *heap, table_block *block,
                           const uint64_t *children, h5q_error *err) {
    h5q_image *out = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_indirect_block(out, &heap->header, block->offset, block->rows, children);
    return h5q_ok(err) && h5q_make_fresh(editor, &block->address, out->size, err) &&
           h5q_write_block(editor, block->address, h5q_image_bytes(out), err);
}

/* The child that holds `offset`, and its index. */
static table_block child_for(const h5q_fractal_header *h, table_block parent, const uint64_t *children,
                             uint64_t offset, size_t *index) {
    unsigned row = h5q_fractal_row_at(h, offset - parent.offset);
    uint64_t size = h5q_fractal_block_size(h, row),
             row_start = parent.offset + h5q_fractal_row_offset(h, row);
    uint64_t column = (offset - row_start) / size;
    *index = row * h->width + column;
    return (table_block){children[*index], row_start + column * size,
                         size > h->largest_direct_size ? h5q_fractal_row_at(h, size) : 0};
}

/* Make the table under `block` lead to the last direct block's present address. */
static bool point_at_last(h5q_editor *editor, const h5q_entry_heap *heap, table_block *block,
                          h5q_error *err) {
    if (block->rows == 0) {
        block->address = heap->last_address;
        return true;
    }
    uint64_t children[MOST_CHILDREN];
    size_t index;
    if (!read_children(editor, heap, *block, children, err)) return false;
    table_block child = child_for(&heap->header, *block, children, heap->last_offset, &index);
    if (!point_at_last(editor, heap, &child, err)) return false;
    if (child.address == children[index]) return true;
    children[index] = child.address;
    return write_children(editor, heap, block, children, err);
}

/* The old root is a direct block that becomes the first child, or an indirect one with fewer rows. */
static bool widen_root(h5q_editor *editor, h5q_entry_heap *heap, unsigned old_rows, h5q_error *err) {
    h5q_fractal_header *h = &heap->header;
    uint64_t children[MOST_CHILDREN];
    table_block root = {H5Q_NO_ADDRESS, 0, h->root_rows};
    read_children(editor, heap, root, children, err);
    children[0] = h->root;
    if (old_rows) {
        if (!read_children(editor, heap, (table_block){h->root, 0, old_rows}, children, err)) return false;
        h5q_release(&editor->allocator, (h5q_extent){h->root, h5q_fractal_indirect_size(h, old_rows)},
                    H5Q_METADATA);
    }
    if (!write_children(editor, heap, &root, children, err)) return false;
    h->root = root.address;
    return true;
}

/* ---- The last direct block ---- */

/* Where the objects of a block end. They follow each other with no gap, and zeros follow them. A block that
 * is not like that counts as full. */
static size_t used_part(const h5q_editor *editor, const h5q_entry_heap *heap, h5q_span block) {
    h5q_error fault;
    h5q_arena arena = {.budget = editor->space->options->max_header_bytes};
    h5q_cursor c = h5q_cursor_at(editor->space, heap->last_address, block, "heap object", h5q_clear(&fault));
    h5q_skip(&c, h5q_fractal_direct_prefix(&heap->header));
    bool has_warned, *outer = h5q_mute_warnings(&has_warned);
    while (h5q_ok(&fault) && h5q_left(&c) && c.bytes[c.position]) {
        if (heap->type == H5Q_MESSAGE_LINK)
            h5q_skip_link_message(&c);
        else
            h5q_decode_attribute(editor->space, &c, &arena, &(h5q_attribute_message){0});
    }
    h5q_mute_warnings(outer);
    h5q_arena_free(&arena);
    for (size_t i = c.position; i < block.size; i++)
        if (block.data[i]) return block.size;
    return h5q_ok(&fault) ? c.position : block.size;
}

/* While libhdf5's free-space manager knows of the room in the blocks, that room is not ours to use. */
static bool load_last(h5q_editor *editor, h5q_entry_heap *heap, h5q_error *err) {
    const h5q_fractal_header *h = &heap->header;
    heap->has_looked_for_last = true;
    if (h->free_space_manager != H5Q_NO_ADDRESS) return true;
    table_block block = {h->root, 0, h->root_rows};
    while (block.rows && block.address != H5Q_NO_ADDRESS) {
        uint64_t children[MOST_CHILDREN];
        size_t index;
        if (!read_children(editor, heap, block, children, err)) return false;
        block = child_for(h, block, children, h->next_block - 1, &index);
    }
    if (block.address == H5Q_NO_ADDRESS) return true;

    h5q_buffer bytes = {0};
    heap->last_offset = block.offset;
    heap->last_address = block.address;
    if (h5q_read_direct_block(editor->space, h, block.address, block.offset, &bytes, err)) {
        h5q_span whole = {bytes.data, h5q_fractal_direct_size_at(h, block.offset)};
        h5q_put_bytes(h5q_reuse_image(editor, &heap->last, err), whole.data, used_part(editor, heap, whole));
    }
    h5q_buffer_free(&bytes);
    return h5q_ok(err);
}

static bool settle_last(h5q_editor *editor, h5q_entry_heap *heap, h5q_error *err) {
    if (!heap->is_last_unsettled) return true;
    h5q_fractal_header *h = &heap->header;
    uint64_t size = h5q_fractal_direct_size_at(h, heap->last_offset), old_address = heap->last_address;
    h5q_image *out = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_put_bytes(out, heap->last.bytes, heap->last.size);
    h5q_pad(out, 0, size);
    if (!h5q_ok(err) || !h5q_make_fresh(editor, &heap->last_address, size, err)) return false;
    h5q_seal_direct_block(h, out->bytes, size);
    if (!h5q_write_block(editor, heap->last_address, h5q_image_bytes(out), err)) return false;
    heap->is_last_unsettled = false;
    table_block root = {h->root, 0, h->root_rows};
    if (heap->last_address != old_address && !point_at_last(editor, heap, &root, err)) return false;
    h->root = root.address;
    return true;
}

static bool start_block(h5q_editor *editor, h5q_entry_heap *heap, size_t object_size, h5q_error *err) {
    h5q_fractal_header *h = &heap->header;
    if (!settle_last(editor, heap, err)) return false;
    /* The manager would not know of what we add. The room that it lists is given up, until the next rebuild.
     */
    h->free_space_manager = H5Q_NO_ADDRESS;
    unsigned old_rows = h->root_rows;
    heap->last_offset = h5q_book_direct_block(h, object_size, err);
    heap->last_address = H5Q_NO_ADDRESS;
    h5q_begin_direct_block(h5q_reuse_image(editor, &heap->last, err), h, heap->last_offset);
    return h5q_ok(err) && (h->root_rows == old_rows || widen_root(editor, heap, old_rows, err));
}

/* ---- Objects ---- */

/* Keys only rise, so a new record follows all the others. */
static int before_new_record(void *context, const uint8_t *record, h5q_error *err) {
    (void)context, (void)record, (void)err;
    return -1;
}

static bool add_huge(h5q_editor *editor, h5q_entry_heap *heap, h5q_span object, uint8_t *id, h5q_error *err) {
    h5q_extent block = {h5q_allocate(&editor->allocator, object.size, H5Q_RAW_DATA, H5Q_ANYWHERE, err),
                        object.size};
    if (!h5q_write_block(editor, block.offset, object, err)) return false;
    h5q_image *record = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_book_huge_object(&heap->header, block, id, record);
    if (!heap->huge) {
        heap->huge = h5q_alloc_zeroed(1, sizeof *heap->huge, err);
        if (!h5q_ok(err) || !h5q_open_record_tree(editor, heap->huge, heap->header.huge_tree, H5Q_BTREE2_HUGE,
                                                  record->size, err))
            return false;
    }
    return h5q_ok(err) && h5q_insert_record(editor, heap->huge, (h5q_record_key){before_new_record, NULL},
                                            record->bytes, err);
}

bool h5q_add_to_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_span object, uint8_t *id,
                           h5q_error *err) {
    h5q_fractal_header *h = &heap->header;
    heap->is_unsettled = true;
    if (object.size > h->largest_managed) return add_huge(editor, heap, object, id, err);
    if (!heap->has_looked_for_last && !load_last(editor, heap, err)) return false;
    bool fits =
        heap->last.size && heap->last.size + object.size <= h5q_fractal_direct_size_at(h, heap->last_offset);
    if (!fits && !start_block(editor, heap, object.size, err)) return false;
    h5q_book_managed_object(h, heap->last_offset + heap->last.size, object.size, id);
    heap->last.err = err;
    h5q_put_bytes(&heap->last, object.data, object.size);
    heap->is_last_unsettled = true;
    return h5q_ok(err);
}

bool h5q_read_from_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, const uint8_t *id, h5q_image *out) {
    h5q_error *err = out->err;
    if (!h5q_settle_entry_heap(editor, heap, err)) return false;
    h5q_fractal_heap *stored = h5q_open_fractal_heap(editor->space, heap->header.address, err);
    if (!stored) return false;
    h5q_cursor c = h5q_cursor_at(editor->space, heap->header.address, (h5q_span){id, heap->header.id_size},
                                 "heap id", err);
    c = h5q_fractal_object(stored, &c, "heap object");
    out->size = 0;
    h5q_put_bytes(out, c.bytes, c.size);
    h5q_close_fractal_heap(stored);
    return h5q_ok(err);
}

/* A managed object counts as free space, which is how a later opening knows of the garbage. A huge one keeps
 * its record until the list is rebuilt, at the next commit. */
void h5q_discard_from_entry_heap(h5q_entry_heap *heap, const uint8_t *id, size_t size) {
    h5q_fractal_header *h = &heap->header;
    heap->is_unsettled = heap->has_garbage = true;
    switch (id[0] >> H5Q_FRACTAL_ID_KIND_SHIFT) {
    case H5Q_FRACTAL_MANAGED:
        h->managed_count -= h->managed_count > 0;
        h->free_bytes += size;
        break;
    case H5Q_FRACTAL_TINY:
        h->tiny_count -= h->tiny_count > 0;
        h->tiny_bytes -= h5q_min(h->tiny_bytes, size);
        break;
    default: heap->huge_garbage += size;
    }
}

bool h5q_is_mostly_garbage(const h5q_entry_heap *heap) {
    enum { NEGLIGIBLE = 8 << 10, LIVE_SHARE = 3 };
    const h5q_fractal_header *h = &heap->header;
    uint64_t capacity = h5q_fractal_capacity(h), taken = h->allocated_space + h->huge_bytes;
    uint64_t live = capacity - h5q_min(capacity, h->free_bytes) + h->huge_bytes -
                    h5q_min(h->huge_bytes, heap->huge_garbage);
    return taken > NEGLIGIBLE && taken / LIVE_SHARE > live;
}

bool h5q_settle_entry_heap(h5q_editor *editor, h5q_entry_heap *heap, h5q_error *err) {
    if (!heap->is_unsettled) return true;
    bool was_mid_change = h5q_begin_change(editor);
    h5q_fractal_header *h = &heap->header;
    if (!settle_last(editor, heap, err) || (heap->huge && !h5q_settle_record_tree(editor, heap->huge, err)))
        return false;
    if (heap->huge) h->huge_tree = heap->huge->header.address;
    h5q_image *out = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_fractal_header(out, h);
    heap->is_unsettled = false;
    if (h5q_is_fresh(&editor->allocator, h->address))
        h5q_write_block(editor, h->address, h5q_image_bytes(out), err);
    else if (h5q_ok(err))
        h5q_hold(&editor->pages, h5q_offset_of(editor->space, h->address), h5q_image_bytes(out), false, err);
    return h5q_end_change(editor, was_mid_change, h5q_ok(err));
}
