/* Closing: giving back the space that this opening has left unused.
 *
 * A commit cannot reuse what it replaces, so overwriting a dataset doubles its space. Closing therefore moves
 * this opening's last blocks down into the holes, in further commits, and cuts the file. The holes that
 * remain go into a list at the file's end, for the next opening. */
#include "core/edit/chunked.h"
#include "core/edit/entry_list.h"
#include "core/edit/heap_values.h"
#include "core/edit/plain.h"
#include "core/format/hole_list.h"

#include <stdlib.h>

enum {
    MOST_ROUNDS = 4,
    TOLERATED_SHARE = 8, /* holes of up to this fraction of the blocks are left */
    CLOSER_SHARE = 64,   /* or of this one, in a new file of FEW_OBJECTS, as moving looks at each */
    FEW_OBJECTS = 64,
    TOLERATED_BYTES = 8 << 10,
    PIECE_BYTES = 256 << 10,
    MOST_LISTED_HOLES = 4096,
    FEW_HOLES = 32, /* every opening reads the list, so a longer one has only holes of at least */
    LARGE_HOLE = 1024,
    FEWEST_LISTED_BYTES = 32
};

/* ---- Moving blocks ---- */

void h5q_lower_old_end(h5q_editor *editor) {
    editor->old_end = h5q_min(editor->old_end, editor->allocator.end);
    for (unsigned pool = 0; pool < H5Q_POOLS && editor->old_end; pool++) {
        h5q_extent hole = h5q_next_in_set(&editor->allocator.holes[pool], editor->old_end - 1, 1);
        if (hole.size && hole.offset < editor->old_end) editor->old_end = hole.offset;
    }
}

typedef struct {
    h5q_editor *editor;
    bool may_rise, has_moved;
    h5q_error *err;
} compaction;

static bool is_late(const h5q_editor *editor, h5q_extent block) {
    return block.offset != H5Q_NO_ADDRESS && h5q_extent_end(block) > editor->first_moved;
}

static bool has_room_below(const compaction *c, uint64_t size, h5q_content content) {
    h5q_placement placement;
    return h5q_plan_move(&c->editor->allocator, (h5q_extent){c->editor->first_moved, size}, content, false,
                         &placement);
}

/* Copy raw data to a better place, if it has one, and return its address. */
static uint64_t move_raw_data(compaction *c, h5q_extent block) {
    h5q_editor *editor = c->editor;
    h5q_placement placement;
    if (!is_late(editor, block) ||
        !h5q_plan_move(&editor->allocator, block, H5Q_RAW_DATA, c->may_rise, &placement))
        return block.offset;
    uint64_t address = h5q_allocate(&editor->allocator, block.size, H5Q_RAW_DATA, placement, c->err);
    h5q_extent from = {h5q_offset_of(editor->space, block.offset), block.size};
    if (!h5q_ok(c->err) || !h5q_copy_raw(&editor->pages, from, h5q_offset_of(editor->space, address), c->err))
        return block.offset;
    c->has_moved = true;
    return address;
}

static bool move_chunk(void *context, const uint64_t *start, h5q_chunk_record *record, h5q_error *err) {
    (void)start;
    compaction *c = context;
    h5q_extent block = {record->address, record->size};
    record->address = move_raw_data(c, block);
    if (record->address != block.offset) h5q_release(&c->editor->allocator, block, H5Q_RAW_DATA);
    return h5q_ok(err);
}

static bool move_heap_values_in_chunks(compaction *c, h5q_chunked *dataset) {
    h5q_editor *editor = c->editor;
    const h5q_array *array = &dataset->dataset->array;
    size_t size = array->grid.chunk_bytes, count = size / array->type->size;
    h5q_vector chunks = {0};
    h5q_block_notes notes;
    h5q_collect_chunks(editor, array, &chunks, &notes, c->err);
    for (size_t i = 0; i < chunks.count && h5q_ok(c->err); i++) {
        const h5q_collected_chunk *stored = h5q_collected_chunk_at(&chunks, array->shape.rank, i);
        const uint8_t *elements =
            h5q_decode_stored_chunk(editor, array, stored->start, &stored->record, c->err);
        if (!elements || !h5q_has_late_heap_values(editor, array->type, elements, count, c->err)) continue;
        h5q_open_chunk *chunk = h5q_change_chunk(editor, dataset, stored->start, H5Q_OLD_VALUES, c->err);
        if (chunk)
            h5q_move_heap_values(editor, H5Q_FOR_DATASET_VALUES, array->type, chunk->elements, count, c->err);
        c->has_moved = true;
    }
    h5q_vector_free(&chunks);
    h5q_vector_free(&notes.blocks);
    return h5q_ok(c->err) && h5q_store_chunks_of(editor, dataset->object, c->err);
}

static bool move_chunks(compaction *c, h5q_edited *object, bool moves_heap_values) {
    h5q_editor *editor = c->editor;
    h5q_chunked *dataset = h5q_open_chunked(editor, object, c->err);
    if (!dataset || (moves_heap_values && !move_heap_values_in_chunks(c, dataset))) return false;
    bool moves_nodes = has_room_below(c, h5q_btree1_node_size(&dataset->tree.format), H5Q_METADATA);
    if (!h5q_revise_chunk_tree(editor, &dataset->tree, move_chunk, c,
                               moves_nodes ? editor->first_moved : H5Q_NO_ADDRESS, c->err))
        return false;
    c->has_moved |= dataset->tree.is_unsettled;
    return !dataset->tree.is_unsettled || h5q_mark_changed(editor, object, c->err);
}

/* The elements change as their values move, so they go to a fresh block at the first piece that has such
 * values. */
static uint64_t move_heap_values_in_block(compaction *c, const h5q_type *type, h5q_extent block) {
    h5q_editor *editor = c->editor;
    size_t most = h5q_round_up(PIECE_BYTES, type->size);
    uint64_t address = block.offset;
    for (uint64_t done = 0; done < block.size && h5q_ok(c->err); done += most) {
        size_t size = h5q_min(most, block.size - done);
        uint8_t *piece = h5q_buffer_reserve(&editor->piece, size, c->err);
        if (!piece || !h5q_read_at(editor->space, block.offset + done, piece, size, "values", c->err) ||
            !h5q_has_late_heap_values(editor, type, piece, size / type->size, c->err))
            continue;
        if (address == block.offset) {
            address = h5q_allocate(&editor->allocator, block.size, H5Q_RAW_DATA, H5Q_ANYWHERE, c->err);
            h5q_extent from = {h5q_offset_of(editor->space, block.offset), block.size};
            if (!h5q_ok(c->err) ||
                !h5q_copy_raw(&editor->pages, from, h5q_offset_of(editor->space, address), c->err))
                break;
        }
        if (h5q_move_heap_values(editor, H5Q_FOR_DATASET_VALUES, type, piece, size / type->size, c->err))
            h5q_write_raw(&editor->pages, h5q_offset_of(editor->space, address + done), piece, size, c->err);
        c->has_moved = true;
    }
    return address;
}

static bool move_values(compaction *c, h5q_edited *object) {
    h5q_object *dataset = h5q_open_edited(c->editor, object, c->err);
    if (!dataset) return false;
    const h5q_array *array = &dataset->array;
    bool is_stored = array->layout.address != H5Q_NO_ADDRESS && !array->storage.external_count;
    bool moves_heap_values =
        array->type->indirect && has_room_below(c, H5Q_SMALLEST_COLLECTION, H5Q_RAW_DATA);
    if (is_stored && array->storage.layout == H5Q_CHUNKED && array->layout.index == H5Q_INDEX_BTREE1) {
        move_chunks(c, object, moves_heap_values);
    } else if (is_stored && array->storage.layout == H5Q_CONTIGUOUS) {
        h5q_extent block = {array->layout.address, array->shape.elements * array->type->size};
        uint64_t address =
            moves_heap_values ? move_heap_values_in_block(c, array->type, block) : block.offset;
        if (address == block.offset && h5q_ok(c->err)) address = move_raw_data(c, block);
        if (address != block.offset && h5q_ok(c->err))
            h5q_move_contiguous(c->editor, object, array, address, c->err);
    }
    h5q_close_object(dataset);
    return h5q_ok(c->err);
}

static bool move_attribute_values(h5q_editor *editor, uint8_t *body, size_t size, h5q_error *err) {
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_attribute_message attribute;
    if (h5q_decode_own_attribute(editor, (h5q_span){body, size}, &arena, &attribute, err))
        h5q_move_heap_values(editor, H5Q_FOR_METADATA, attribute.type, body + (attribute.values - body),
                             attribute.shape.elements, err);
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

/* A large attribute has a block of its own, and variable-length values lie in the global heap. */
static bool has_late_attributes(const compaction *c, h5q_edited *object) {
    h5q_entries entries = {0};
    h5q_block_notes notes = {0};
    h5q_collect_entries(c->editor, object, H5Q_MESSAGE_ATTRIBUTE, &entries, &notes, c->err);
    bool has_any = is_late(c->editor, h5q_last_noted_block(&notes));
    h5q_vector_free(&notes.blocks);
    for (size_t i = 0; i < entries.items.count && !has_any && h5q_ok(c->err); i++) {
        h5q_attribute_message attribute;
        const h5q_item *item = (const h5q_item *)entries.items.items + i;
        has_any =
            h5q_decode_own_attribute(c->editor, item->attribute->body, &entries.arena, &attribute, c->err) &&
            h5q_has_late_heap_values(c->editor, attribute.type, attribute.values, attribute.shape.elements,
                                     c->err);
    }
    h5q_free_entries(&entries);
    return has_any;
}

/* The header of a name index is written anew at every change, so it tells whether the storage is late. */
static bool move_entries(compaction *c, h5q_edited *object, h5q_message_type type) {
    h5q_editor *editor = c->editor;
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_header header;
    h5q_entries_info info;
    bool is_read = h5q_header_of(editor, object, &arena, &header, c->err) &&
                   h5q_read_entries_info(&header, type, &info, c->err);
    h5q_arena_free(&arena);
    if (!is_read || !has_room_below(c, H5Q_SMALLEST_COLLECTION, H5Q_METADATA)) return is_read;
    bool of_attributes = type == H5Q_MESSAGE_ATTRIBUTE;
    if (!is_late(editor, (h5q_extent){info.name_index, 1}) &&
        !(of_attributes && has_late_attributes(c, object)))
        return h5q_ok(c->err);
    c->has_moved = true;
    return h5q_open_entry_list(editor, object, type, c->err) &&
           h5q_rebuild_entry_list(editor, object, type, of_attributes ? move_attribute_values : NULL, c->err);
}

static bool move_blocks_of(compaction *c, uint64_t address) {
    h5q_editor *editor = c->editor;
    h5q_edited *object = h5q_load_edited(editor, address, c->err);
    if (!object) return false;
    const h5q_extent *continuation = object->continuations.count == 1 ? object->continuations.items : NULL;
    if (continuation && is_late(editor, *continuation) &&
        has_room_below(c, continuation->size, H5Q_METADATA)) {
        h5q_release(&editor->allocator, *continuation, H5Q_METADATA);
        object->continuations.count = 0;
        c->has_moved = h5q_mark_changed(editor, object, c->err);
    }
    return h5q_ok(c->err) && (object->kind != H5Q_DATASET || move_values(c, object)) &&
           (object->kind != H5Q_GROUP || move_entries(c, object, H5Q_MESSAGE_LINK)) &&
           move_entries(c, object, H5Q_MESSAGE_ATTRIBUTE) && h5q_trim_memory(editor, c->err);
}

static bool move_blocks(compaction *c) {
    h5q_vector addresses = {0};
    uint64_t zero, address;
    for (size_t i = 0; h5q_ok(c->err) && h5q_map_next(&c->editor->touched, &i, &zero, &address);)
        h5q_vector_add(&addresses, &address, sizeof address, c->err);
    bool was_mid_change = h5q_begin_change(c->editor);
    for (size_t i = 0; i < addresses.count && h5q_ok(c->err); i++)
        move_blocks_of(c, ((const uint64_t *)addresses.items)[i]);
    h5q_vector_free(&addresses);
    return h5q_end_change(c->editor, was_mid_change, h5q_ok(c->err));
}

/* Only this opening's blocks move, so the file can shrink no further than to the last block that it had
 * before. */
static uint64_t most_to_gain(const h5q_editor *editor) {
    const h5q_allocator *space = &editor->allocator;
    if (space->end <= editor->old_end) return 0;
    if (space->page_size || editor->old_end == 0) return space->end;
    h5q_extent hole = h5q_next_in_set(&space->holes[0], editor->old_end - 1, 1);
    return space->end - (hole.size ? h5q_min(hole.offset, editor->old_end) : editor->old_end);
}

/* The commit before this one has all the caller's changes, so a failure here only leaves the file larger. */
static bool compact(h5q_editor *editor, h5q_error *err) {
    h5q_error failure;
    h5q_clear(&failure);
    bool has_risen = false;
    uint64_t share =
        editor->touched.count <= FEW_OBJECTS && !editor->first_end ? CLOSER_SHARE : TOLERATED_SHARE;
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        uint64_t unused = h5q_bytes_in_holes(&editor->allocator), used = editor->allocator.end - unused;
        /* Closing costs at most a few times what this opening has written. */
        if (unused <= h5q_max(used / share, TOLERATED_BYTES) + 2 * editor->allocator.page_size ||
            most_to_gain(editor) <= used / share)
            break;
        editor->first_moved = h5q_max(used + used / (4 * share), editor->old_end);
        compaction c = {editor, false, false, &failure};
        if (move_blocks(&c) && !c.has_moved && !has_risen && round + 1 < MOST_ROUNDS) {
            c.may_rise = has_risen = true;
            move_blocks(&c);
        }
        if (!h5q_ok(&failure) || !c.has_moved || !h5q_commit(editor, true, &failure)) break;
    }
    if (h5q_ok(&failure)) return true;
    editor->is_mid_change = false;
    bool was_abandoned = editor->was_abandoned, is_restored = h5q_abandon_changes(editor, err);
    editor->was_abandoned = was_abandoned;
    return is_restored;
}

/* ---- The file's end ---- */

static uint64_t round_to_page(const h5q_editor *editor, uint64_t end) {
    return h5q_round_up(end, h5q_max(editor->allocator.page_size, 1));
}

/* A small file that was written once gets no list. A larger one does if it has room for more headers, which
 * would otherwise go after its values and pin the end there. A damaged file gets none, since a list also says
 * that the file need not be audited. */
uint64_t h5q_end_with_hole_list(const h5q_editor *editor) {
    enum { COUNT_STEP = 8 }; /* so that the end seldom moves for the list alone */
    const h5q_allocator *space = &editor->allocator;
    uint64_t bytes = 0, count = 1; /* the list's own room is a hole too */
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
        bytes += space->holes[pool].bytes + space->released[pool].bytes;
        count += space->holes[pool].count + space->released[pool].count;
    }
    bool has_room_for_headers =
        space->end > 2 * TOLERATED_BYTES && h5q_next_in_set(&space->holes[0], 0, H5Q_ATOMIC_PAGE / 8).size;
    uint64_t least = editor->first_end || has_room_for_headers
                         ? FEWEST_LISTED_BYTES
                         : h5q_max(TOLERATED_BYTES, space->end / (8 * TOLERATED_SHARE));
    if (bytes < h5q_max(least, 2 * space->page_size) || editor->trust == H5Q_DISTRUSTED) return space->end;
    count = h5q_min(count, h5q_min(FEW_HOLES + bytes / LARGE_HOLE, MOST_LISTED_HOLES));
    return round_to_page(editor, space->end + h5q_hole_list_size(h5q_round_up(count, COUNT_STEP)));
}

static bool list_holes(const h5q_editor *editor, uint64_t smallest, h5q_vector *list, h5q_error *err) {
    list->count = 0;
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++) {
        const h5q_extent_set *holes = &editor->allocator.holes[pool];
        for (h5q_extent e = h5q_next_in_set(holes, 0, smallest); e.size && h5q_ok(err);
             e = h5q_next_in_set(holes, h5q_extent_end(e), smallest))
            h5q_vector_add(list, &(h5q_hole){e.offset, e.size, pool ? H5Q_RAW_DATA : H5Q_METADATA},
                           sizeof(h5q_hole), err);
    }
    return h5q_ok(err);
}

/* The largest holes go in, as many as there is room for between the last block and `end`. The rest of that
 * room is a hole too. */
static bool write_hole_list(h5q_editor *editor, uint64_t end, h5q_error *err) {
    uint64_t last_block_end = editor->allocator.end, room = end - last_block_end;
    if (room < h5q_hole_list_size(1) || editor->trust == H5Q_DISTRUSTED) return true;
    h5q_vector list = {0};
    for (uint64_t smallest = 1; list_holes(editor, smallest, &list, err); smallest *= 2)
        if (list.count < (smallest < LARGE_HOLE ? FEW_HOLES : MOST_LISTED_HOLES) &&
            h5q_hole_list_size(list.count + 1) <= room)
            break;
    uint64_t rest = room - h5q_min(room, h5q_hole_list_size(list.count + 1));
    if (rest) h5q_vector_add(&list, &(h5q_hole){last_block_end, rest, H5Q_METADATA}, sizeof(h5q_hole), err);

    h5q_image *out = h5q_reuse_image(editor, &editor->scratch, err);
    out->origin = end - h5q_hole_list_size(list.count);
    h5q_encode_hole_list(out, list.items, list.count);
    h5q_vector_free(&list);
    return h5q_ok(err) && h5q_write_through(&editor->pages, h5q_offset_of(editor->space, out->origin),
                                            out->bytes, out->size, err);
}

/* The superblock must have the nearer end for certain before the file is cut, or libhdf5 would call it
 * truncated. */
static bool cut_file(h5q_editor *editor, uint64_t end, h5q_error *err) {
    const h5q_address_space *space = editor->space;
    h5q_image *superblock = h5q_reuse_image(editor, &editor->scratch, err);
    return h5q_encode_revised_superblock(editor, end, superblock) &&
           h5q_write_through(&editor->pages, space->info.user_block, superblock->bytes, superblock->size,
                             err) &&
           (editor->options.no_sync || editor->is_unflushed || h5q_sync_medium(&editor->pages, err)) &&
           h5q_resize_medium(&editor->pages, h5q_offset_of(space, end), err);
}

/* Neither the list nor the cut is needed for the file to be whole, so their failures are not reported. */
static void end_file(h5q_editor *editor) {
    enum { LARGEST_KEPT_SLACK = 1 << 20 };
    h5q_error ignored;
    uint64_t end = h5q_min(h5q_end_with_hole_list(editor), editor->recorded_end),
             slack = editor->recorded_end - end;
    /* Slack that no list names would be lost for good, and would stand between the holes on either side. */
    bool is_listed = editor->recorded_end - editor->allocator.end >= h5q_hole_list_size(1);
    bool cuts = slack > h5q_min(end / (2 * TOLERATED_SHARE), LARGEST_KEPT_SLACK) ||
                (slack && (editor->is_unflushed || !is_listed));
    if (end >= editor->allocator.end && h5q_write_out(&editor->pages, h5q_clear(&ignored)) &&
        write_hole_list(editor, cuts ? end : editor->recorded_end, &ignored) && cuts)
        cut_file(editor, end, &ignored);
}

bool h5q_commit_for_closing(h5q_editor *editor, h5q_error *err) {
    if (!h5q_commit(editor, true, err)) return false;
    if (editor->has_written) {
        if (editor->trust != H5Q_DISTRUSTED && !compact(editor, err)) return false;
        end_file(editor);
    }
    return h5q_secure_new_file(editor, true, err);
}
