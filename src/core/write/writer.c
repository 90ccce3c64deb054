#include "core/write/writer.h"

#include "core/base/parallel.h"
#include "core/format/superblock.h"
#include "core/model/options.h"
#include "core/write/chunks.h"

#include <assert.h>
#include <stdlib.h>

h5q_writer *h5q_create(const char *name, const h5q_write_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_write_options full;
    if (!h5q_copy_sized(options, &full, sizeof full, err)) return NULL;
    h5q_writer *writer = h5q_alloc_zeroed(1, sizeof *writer, err);
    if (!writer) return NULL;
    h5q_file_layout layout = {.space = h5q_space_with_pages(full.page_size), .allows_swmr = full.allows_swmr};
    if (!h5q_set_file_layout(writer, &layout, err)) {
        free(writer);
        return NULL;
    }
    if (!h5q_start_new_file(&writer->file, name, full.replace, err)) {
        h5q_close_writer(writer);
        return NULL;
    }
    writer->arena.budget = UINT64_MAX;
    writer->values = h5q_new_spool(&writer->file, false);
    writer->held = h5q_new_spool(&writer->file, true);
    writer->variables = h5q_new_spool(&writer->file, true);
    writer->pieces = h5q_new_spool(&writer->file, true);
    h5q_start_chunk_queue(writer, full.threads ? full.threads : h5q_usable_cores());
    return writer;
}

void h5q_close_writer(h5q_writer *writer) {
    if (!writer) return;
    h5q_free_queue(&writer->queue);
    h5q_free_chunks(writer);
    h5q_free_spool(&writer->values);
    h5q_free_spool(&writer->held);
    h5q_free_spool(&writer->variables);
    h5q_free_spool(&writer->pieces);
    h5q_map_free(&writer->ids);
    h5q_map_free(&writer->names);
    h5q_map_free(&writer->types);
    h5q_vector_free(&writer->objects);
    h5q_free_image(&writer->scratch);
    h5q_arena_free(&writer->arena);
    h5q_close_new_file(&writer->file);
    free(writer);
}

bool h5q_begin_call(h5q_writer *writer, h5q_error *err) {
    if (!h5q_ok(&writer->failure)) *err = writer->failure;
    writer->scratch.size = 0;
    writer->scratch.err = err;
    return h5q_ok(err);
}

h5q_status h5q_end_change(h5q_writer *writer, const h5q_error *err) {
    if (!h5q_ok(err)) writer->failure = *err;
    return err->code;
}

h5q_status h5q_end_call(h5q_writer *writer, const h5q_error *err) {
    bool was_refused = err->code == H5Q_INVALID || err->code == H5Q_UNSUPPORTED || err->code == H5Q_NO_FILTER;
    return was_refused ? err->code : h5q_end_change(writer, err);
}

h5q_status h5q_set_user_block(h5q_writer *writer, const void *bytes, size_t size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (!h5q_begin_call(writer, err) ||
        !h5q_require(err, size <= INT64_MAX / 4, "the user block is too large"))
        return err->code;
    writer->user_block_size = size ? H5Q_SMALLEST_USER_BLOCK : 0;
    while (writer->user_block_size < size) writer->user_block_size *= 2;
    writer->user_block_given = bytes ? size : 0;
    h5q_spool_append(&writer->held, bytes, writer->user_block_given, &writer->user_block_at, err);
    return h5q_end_call(writer, err);
}

h5q_pending_object *h5q_name_object(h5q_writer *writer, uint64_t id, h5q_error *err) {
    if (!h5q_require(err, id != 0 && id != H5Q_NO_ADDRESS, "an id may not be 0 or H5Q_NO_ADDRESS"))
        return NULL;
    uint64_t known = h5q_map_get(&writer->ids, 0, id);
    if (known) return h5q_object_number(writer, known - 1);

    h5q_pending_object *object = h5q_arena_alloc(&writer->arena, sizeof *object, err);
    h5q_pending_object **slot = object ? h5q_vector_push(&writer->objects, sizeof(void *), err) : NULL;
    if (!slot) return NULL;
    *object = (h5q_pending_object){.id = id, .number = (uint32_t)writer->objects.count - 1};
    *slot = object;
    return h5q_map_put(&writer->ids, 0, id, writer->objects.count, err) ? object : NULL;
}

/* ---- The layout ---- */

static bool is_page_size(uint64_t size) {
    return size >= H5Q_SMALLEST_PAGE && size <= H5Q_LARGEST_PAGE;
}

h5q_file_layout h5q_layout_like(const h5q_file_info *info) {
    bool is_paged = info->space_strategy == H5Q_PAGED_STRATEGY && is_page_size(info->space_page_size);
    return (h5q_file_layout){.space = h5q_space_with_pages(is_paged ? info->space_page_size : 0),
                             .allows_swmr = info->superblock_version >= H5Q_SWMR_SUPERBLOCK};
}

bool h5q_set_file_layout(h5q_writer *writer, const h5q_file_layout *layout, h5q_error *err) {
    assert(writer->values.size == 0);
    if (!h5q_require(err, is_page_size(layout->space.page_size), "a page has from 512 bytes to 1 GiB") ||
        !h5q_require(err, layout->alignment <= H5Q_LARGEST_PAGE, "an alignment is at most 1 GiB"))
        return false;
    writer->layout = *layout;
    if (h5q_page_size_of(writer)) writer->layout.alignment = 0;
    return true;
}

uint64_t h5q_page_size_of(const h5q_writer *writer) {
    return writer->layout.space.strategy == H5Q_PAGED_STRATEGY ? writer->layout.space.page_size : 0;
}

uint64_t h5q_reserve_values(h5q_writer *writer, uint64_t size) {
    const h5q_file_layout *layout = &writer->layout;
    uint64_t page_size = h5q_page_size_of(writer),
             start = h5q_start_in_pages(writer->values.size, size, page_size);
    if (layout->alignment && size >= layout->alignment_threshold)
        start = h5q_round_up(start, layout->alignment);
    h5q_spool_reserve(&writer->values, h5q_end_in_pages(start, size, page_size) - writer->values.size);
    return start;
}
