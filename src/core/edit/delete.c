/* Deleting objects: releasing all that only they use. Whatever damage hides is left where it is. */
#include "core/edit/chunked.h"
#include "core/edit/entry_list.h"
#include "core/edit/heap_values.h"
#include "core/edit/objects.h"
#include "core/format/message/external.h"

bool h5q_drop_link_to(h5q_editor *editor, uint64_t address, h5q_error *err) {
    h5q_edited *object = h5q_load_edited(editor, address, err);
    if (!object) return h5q_pass_over_damage(err);
    /* The superblock's link to the root counts too. And where a count may be wrong, the last link may not be.
     */
    bool is_last = object->link_count <= 1;
    if (is_last &&
        (address == editor->space->info.root_address || (!object->is_new && !h5q_trusts_pointers(editor))))
        return true;
    return h5q_count_link(editor, object, false, err);
}

static bool is_committed(const h5q_type *type) {
    return type->address != H5Q_NO_ADDRESS;
}

bool h5q_decode_own_attribute(h5q_editor *editor, h5q_span body, h5q_arena *arena,
                              h5q_attribute_message *attribute, h5q_error *err) {
    h5q_cursor c = h5q_cursor_at(editor->space, 0, body, "attribute", err);
    return h5q_decode_attribute(editor->space, &c, arena, attribute);
}

bool h5q_release_attribute(h5q_editor *editor, h5q_span body, h5q_error *err) {
    uint64_t room[H5Q_ARENA_ROOM_WORDS];
    h5q_arena arena = h5q_arena_on(room);
    h5q_attribute_message attribute;
    if (h5q_decode_own_attribute(editor, body, &arena, &attribute, err) &&
        h5q_release_heap_values(editor, attribute.type, attribute.values, attribute.shape.elements, err) &&
        is_committed(attribute.type))
        h5q_drop_link_to(editor, attribute.type->address, err);
    h5q_arena_free(&arena);
    return h5q_pass_over_damage(err);
}

static bool release_entries(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_error *err) {
    h5q_entries entries = {0};
    h5q_block_notes notes = {0};
    if (h5q_collect_entries(editor, object, type, &entries, &notes, err)) {
        const h5q_item *items = entries.items.items;
        for (size_t i = 0; i < entries.items.count && h5q_ok(err); i++) {
            if (type == H5Q_MESSAGE_ATTRIBUTE)
                h5q_release_attribute(editor, items[i].attribute->body, err);
            else if (items[i].entry.link == H5Q_HARD_LINK)
                h5q_drop_link_to(editor, items[i].entry.address, err);
        }
        const h5q_entry_list *list = h5q_entry_list_of(object, type);
        if (list->dense) h5q_drop_held(&editor->pages, h5q_offset_of(editor->space, list->info.heap));
        h5q_release_noted_blocks(editor, &notes);
    }
    h5q_vector_free(&notes.blocks);
    h5q_free_entries(&entries);
    return h5q_pass_over_damage(err);
}

static bool release_chunks(h5q_editor *editor, const h5q_array *array, h5q_error *err) {
    h5q_vector chunks = {0};
    h5q_block_notes notes = {0};
    /* In a paged file, the one block of an implicit index cannot be released chunk by chunk. */
    bool can_release = array->layout.index != H5Q_INDEX_IMPLICIT || !editor->allocator.page_size;
    if (can_release && h5q_collect_chunks(editor, array, &chunks, &notes, err)) {
        for (size_t i = 0; i < chunks.count && h5q_ok(err); i++) {
            const h5q_collected_chunk *chunk = h5q_collected_chunk_at(&chunks, array->shape.rank, i);
            h5q_release_stored_chunk(editor, array, chunk->start, &chunk->record, err);
        }
        h5q_release_noted_blocks(editor, &notes);
    }
    h5q_vector_free(&chunks);
    h5q_vector_free(&notes.blocks);
    return h5q_ok(err);
}

static bool release_contiguous(h5q_editor *editor, const h5q_array *array, h5q_error *err) {
    enum { PIECE_BYTES = 256 << 10 };
    size_t size = array->type->size, most = h5q_round_up(PIECE_BYTES, size);
    h5q_extent block = {array->layout.address, array->shape.elements * size};
    if (block.offset == H5Q_NO_ADDRESS || block.size == 0) return true;
    for (uint64_t done = 0; array->type->indirect && done < block.size; done += most) {
        size_t bytes = h5q_min(most, block.size - done);
        uint8_t *piece = h5q_buffer_reserve(&editor->piece, bytes, err);
        if (!piece || !h5q_read_at(editor->space, block.offset + done, piece, bytes, "values", err) ||
            !h5q_release_heap_values(editor, array->type, piece, bytes / size, err))
            return false;
    }
    h5q_release_if_trusted(editor, block, H5Q_RAW_DATA);
    return true;
}

/* The names of the external files are in a local heap. The files themselves stay. */
static bool release_external_names(h5q_editor *editor, h5q_object *dataset, h5q_error *err) {
    h5q_cursor c;
    h5q_block_notes notes;
    h5q_start_noting_blocks(&notes, editor->space);
    if (h5q_find_message(&dataset->header, H5Q_MESSAGE_EXTERNAL, &c, err))
        h5q_decode_externals(editor->space, &c, &dataset->arena, &(h5q_storage){0});
    h5q_stop_noting_blocks(&notes);
    if (h5q_ok(err)) h5q_release_noted_blocks(editor, &notes);
    h5q_vector_free(&notes.blocks);
    return h5q_ok(err);
}

static bool release_storage(h5q_editor *editor, h5q_object *dataset, h5q_error *err) {
    const h5q_array *array = &dataset->array;
    switch (array->storage.layout) {
    case H5Q_COMPACT:
        return h5q_release_heap_values(editor, array->type, array->layout.compact, array->shape.elements,
                                       err);
    case H5Q_CHUNKED: return release_chunks(editor, array, err);
    case H5Q_VIRTUAL:
        return array->layout.address == H5Q_NO_ADDRESS ||
               h5q_release_from_collection(
                   editor, (h5q_heap_id){array->layout.address, array->layout.heap_index}, err);
    default:
        return array->storage.external_count ? release_external_names(editor, dataset, err)
                                             : release_contiguous(editor, array, err);
    }
}

/* Another writer's elements may share the heap object of the fill value, so that is released after them. */
static bool release_values(h5q_editor *editor, const h5q_edited *object, h5q_error *err) {
    h5q_object *dataset = h5q_open_edited(editor, object, err);
    if (dataset && (release_storage(editor, dataset, err) || h5q_pass_over_damage(err))) {
        const h5q_array *array = &dataset->array;
        if (array->storage.fill) h5q_release_heap_values(editor, array->type, array->storage.fill, 1, err);
        if (is_committed(array->type) && h5q_ok(err)) h5q_drop_link_to(editor, array->type->address, err);
    }
    h5q_close_object(dataset);
    return h5q_pass_over_damage(err);
}

static bool delete_object(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    if ((object->kind == H5Q_GROUP && !release_entries(editor, object, H5Q_MESSAGE_LINK, err)) ||
        !release_entries(editor, object, H5Q_MESSAGE_ATTRIBUTE, err) ||
        (object->kind == H5Q_DATASET && !release_values(editor, object, err)))
        return false;
    const h5q_extent *continuations = object->continuations.items;
    for (size_t i = 0; i < object->continuations.count; i++)
        h5q_release(&editor->allocator, continuations[i], H5Q_METADATA);
    h5q_release(&editor->allocator, (h5q_extent){object->address, object->first_block_size}, H5Q_METADATA);
    h5q_drop_held(&editor->pages, h5q_offset_of(editor->space, object->address));
    h5q_map_remove(&editor->touched, 0, object->address);
    h5q_forget_edited(editor, object);
    return true;
}

/* Deleting a group appends its members to the list, so the list is taken from its end. Those that are still
 * open gather at its start. */
bool h5q_delete_unlinked(h5q_editor *editor, h5q_error *err) {
    h5q_vector *unlinked = &editor->unlinked;
    for (size_t open = 0; open < unlinked->count;) {
        uint64_t *addresses = unlinked->items, address = addresses[unlinked->count - 1];
        h5q_edited *object = h5q_loaded_at(editor, address);
        if (!object || object->link_count > 0) {
            unlinked->count--;
        } else if (h5q_is_open(editor, object)) {
            addresses[unlinked->count - 1] = addresses[open];
            addresses[open++] = address;
        } else {
            /* The reader finds what is to be released, so the store must have it all. */
            if (!h5q_mark_changed(editor, object, err) ||
                (object->chunked && !h5q_store_chunks_of(editor, object, err)) || !h5q_settle(editor, err))
                return false;
            unlinked->count--;
            h5q_forget_group_paths(editor);
            bool was_mid_change = h5q_begin_change(editor);
            if (!h5q_end_change(editor, was_mid_change, delete_object(editor, object, err))) return false;
        }
    }
    return true;
}
