/* Encoding changed objects into the store. */
#include "core/edit/chunked.h"
#include "core/edit/entry_list.h"

#include <assert.h>
#include <time.h>

enum {
    MOST_NODE_BYTES = 40 << 20, /* trees that take more memory, all together, are settled and unloaded */
    RETIRED_AT_ONCE = 256       /* few enough objects to stay in the core's cache */
};

bool h5q_make_fresh(h5q_editor *editor, uint64_t *address, uint64_t size, h5q_error *err) {
    if (*address != H5Q_NO_ADDRESS && h5q_is_fresh(&editor->allocator, *address)) return true;
    uint64_t fresh = h5q_allocate(&editor->allocator, size, H5Q_METADATA, H5Q_ANYWHERE, err);
    if (fresh == H5Q_NO_ADDRESS) return false;
    h5q_release(&editor->allocator, (h5q_extent){*address, size}, H5Q_METADATA);
    *address = fresh;
    return true;
}

/* ---- The first block of a header ----
 * A commit switches an object with one write to this block, and a kill can cut a write short at the edge of a
 * page. Our own blocks lie in one page. Another writer's block that does not is shortened to end at the edge.
 * If it starts too near the edge for that, a null message takes up the bytes before the edge, so that only
 * the first commit changes both pages. The commit log covers that one. */

static size_t bytes_to_page_edge(const h5q_editor *editor, uint64_t address) {
    return H5Q_ATOMIC_PAGE - h5q_offset_of(editor->space, address) % H5Q_ATOMIC_PAGE;
}

static size_t continuation_message_size(const h5q_editor *editor, const h5q_edited *object) {
    const h5q_file_info *info = &editor->space->info;
    return h5q_message_prefix_size(object->tracks_attribute_order) + info->offset_size + info->length_size;
}

static size_t smallest_block(const h5q_editor *editor, const h5q_edited *object, size_t block_size) {
    h5q_header header = h5q_header_settings(object);
    return h5q_header_prefix_size(&header, block_size) + continuation_message_size(editor, object) +
           H5Q_CHECKSUM_SIZE;
}

bool h5q_fit_first_block(const h5q_editor *editor, h5q_edited *object) {
    size_t size = h5q_min(object->first_block_size, bytes_to_page_edge(editor, object->address));
    /* The times are given up where the block has no room for them, or none before the edge. */
    if (smallest_block(editor, object, size) > size) object->times = (h5q_times){0};
    return smallest_block(editor, object, object->first_block_size) <= object->first_block_size;
}

static void shorten_first_block(h5q_editor *editor, h5q_edited *object) {
    size_t size = bytes_to_page_edge(editor, object->address);
    if (smallest_block(editor, object, size) > size) size += H5Q_ATOMIC_PAGE;
    if (size >= object->first_block_size) return;
    if (!editor->allocator.page_size)
        h5q_release_if_trusted(editor, (h5q_extent){object->address + size, object->first_block_size - size},
                               H5Q_METADATA);
    object->first_block_size = size;
}

static bool store_continuation(h5q_editor *editor, h5q_span messages, h5q_extent *block, h5q_error *err) {
    h5q_image *bytes = h5q_reuse_image(editor, &editor->scratch, err);
    h5q_encode_continuation_block(bytes, messages);
    size_t size = bytes->size;
    if (block->size == size && h5q_extend(bytes, size) &&
        h5q_read_at(editor->space, block->offset, bytes->bytes + size, size, "object header", err) &&
        memcmp(bytes->bytes, bytes->bytes + size, size) == 0)
        return true;
    if (!h5q_ok(err)) return false;
    *block = (h5q_extent){h5q_allocate(&editor->allocator, size, H5Q_METADATA, H5Q_ANYWHERE, err), size};
    return h5q_write_block(editor, block->offset, (h5q_span){bytes->bytes, size}, err);
}

bool h5q_encode_first_block(h5q_editor *editor, const h5q_edited *object, h5q_span messages,
                            uint32_t link_count, h5q_extent *continuation, h5q_image *out) {
    h5q_error *err = out->err;
    bool tracks_order = object->tracks_attribute_order;
    h5q_header header = h5q_header_settings(object);
    size_t size = object->first_block_size, pointer_size = continuation_message_size(editor, object);
    size_t prefix = h5q_header_prefix_size(&header, size), end = size - H5Q_CHECKSUM_SIZE;
    h5q_encode_header_prefix(out, &header, end - prefix, size);

    size_t edge = bytes_to_page_edge(editor, object->address);
    size_t lead = h5q_max(edge - h5q_min(edge, prefix), h5q_message_prefix_size(tracks_order));
    if (edge < size && edge > prefix && prefix + lead + pointer_size <= end)
        h5q_encode_unused_room(out, tracks_order, lead);

    /* All messages go in, and those that turn out not to fit are taken out again. */
    size_t start = out->size;
    h5q_encode_link_count(out, tracks_order, link_count);
    h5q_put_bytes(out, messages.data, messages.size);
    if (!h5q_ok(err)) return false;
    if (out->size <= end) {
        *continuation = (h5q_extent){0};
    } else {
        h5q_span all = {out->bytes + start, out->size - start};
        size_t kept = 0;
        h5q_message message;
        for (size_t next = 0; h5q_next_message(all, tracks_order, &next, &message); kept = next)
            if (start + next + pointer_size > end) break;
        if (!store_continuation(editor, (h5q_span){all.data + kept, all.size - kept}, continuation, err))
            return false;
        out->size = start + kept;
        h5q_encode_continuation(out, tracks_order, *continuation);
    }
    h5q_encode_unused_room(out, tracks_order, end - out->size);
    h5q_put_checksum(out, 0);
    assert(out->size == size || !h5q_ok(err));
    return h5q_ok(err);
}

static bool settle_header(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    shorten_first_block(editor, object);
    if (object->times.change) object->times.change = object->times.modification = (uint32_t)time(NULL);

    h5q_extent *blocks = object->continuations.items;
    h5q_extent continuation = object->continuations.count == 1 ? blocks[0] : (h5q_extent){0};
    h5q_image *first = h5q_reuse_image(editor, &editor->header, err);
    if (!h5q_encode_first_block(editor, object, h5q_image_bytes(&object->messages), object->link_count,
                                &continuation, first))
        return false;
    for (size_t i = 0; i < object->continuations.count; i++)
        if (blocks[i].offset != continuation.offset) h5q_release_if_trusted(editor, blocks[i], H5Q_METADATA);
    object->continuations.count = 0;
    if (continuation.size) {
        blocks = h5q_vector_push(&object->continuations, sizeof *blocks, err);
        if (!blocks) return false;
        *blocks = continuation;
    }
    if (object->is_new) return h5q_write_block(editor, object->address, h5q_image_bytes(first), err);
    return h5q_hold(&editor->pages, h5q_offset_of(editor->space, object->address), h5q_image_bytes(first),
                    true, err);
}

/* ---- All objects ---- */

bool h5q_settle_object(h5q_editor *editor, h5q_edited *object, h5q_error *err) {
    bool was_mid_change = h5q_begin_change(editor);
    return h5q_end_change(editor, was_mid_change,
                          h5q_settle_entry_list(editor, object, H5Q_MESSAGE_LINK, err) &&
                              h5q_settle_entry_list(editor, object, H5Q_MESSAGE_ATTRIBUTE, err) &&
                              h5q_settle_chunk_index(editor, object, err) &&
                              settle_header(editor, object, err));
}

/* Objects are settled in the order in which they changed, which is mostly that of their addresses. */
bool h5q_settle(h5q_editor *editor, h5q_error *err) {
    h5q_edited **objects = editor->unsettled.items;
    size_t done = 0;
    for (; done < editor->unsettled.count; done++) {
        h5q_edited *object = objects[done];
        if (!object->is_gone && !h5q_settle_object(editor, object, err)) break;
        object->is_unsettled = false;
        /* A full disk must not fail a reading call, so the cache just grows until a commit reports it. */
        h5q_error ignored;
        h5q_trim_pages(&editor->pages, h5q_clear(&ignored));
    }
    editor->unsettled.count -= done;
    if (done) memmove(objects, objects + done, editor->unsettled.count * sizeof(h5q_edited *));
    return h5q_ok(err) && h5q_settle_collections(editor, err);
}

/* Large lists and chunk indexes are left for later, as they would be written again and again. */
bool h5q_retire_if_many(h5q_editor *editor, h5q_error *err) {
    if (editor->changed.count - editor->unretired < RETIRED_AT_ONCE) return true;
    h5q_edited **objects = editor->unsettled.items;
    size_t kept = 0;
    for (size_t i = 0; i < editor->unsettled.count; i++) {
        if (h5q_ok(err) && h5q_may_retire(editor, objects[i]) && h5q_settle_object(editor, objects[i], err))
            objects[i]->is_unsettled = false;
        else
            objects[kept++] = objects[i];
    }
    editor->unsettled.count = kept;
    h5q_retire_new_objects(editor);
    return h5q_ok(err);
}

bool h5q_trim_memory(h5q_editor *editor, h5q_error *err) {
    if (editor->node_bytes > MOST_NODE_BYTES) {
        if (!h5q_settle(editor, err)) return false;
        h5q_take_lock(&editor->lock);
        uint64_t zero, address;
        for (size_t i = 0; h5q_map_next(&editor->objects, &i, &zero, &address);) {
            h5q_edited *object = h5q_map_pointer(&editor->objects, 0, address);
            if (object->chunked) h5q_unload_chunk_tree(editor, &object->chunked->tree);
            h5q_unload_entry_trees(editor, &object->links);
            h5q_unload_entry_trees(editor, &object->attributes);
        }
        h5q_drop_lock(&editor->lock);
    }
    return h5q_trim_pages(&editor->pages, err);
}
