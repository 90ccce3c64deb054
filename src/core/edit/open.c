/* Opening, creating and closing a file under edit. */
#include "core/base/url.h"
#include "core/edit/edited.h"
#include "core/edit/objects.h"
#include "core/format/commit_log.h"
#include "core/format/hole_list.h"
#include "core/format/superblock.h"
#include "core/io/overlay.h"
#include "core/model/options.h"

#include <stdlib.h>

/* ---- A new file ---- */

static bool check_layout(const h5q_edit_options *options, h5q_error *err) {
    uint64_t block = options->user_block, page = options->page_size;
    return h5q_require(err,
                       block == 0 || (h5q_is_power_of_two(block) && block >= H5Q_SMALLEST_USER_BLOCK &&
                                      block <= UINT32_MAX),
                       "a user block is a power of two from 512 bytes to 2 GiB") &&
           h5q_require(err, page == 0 || (page >= H5Q_SMALLEST_PAGE && page <= H5Q_LARGEST_PAGE),
                       "a page has from 512 bytes to 1 GiB") &&
           h5q_require(err, page == 0 || block % page == 0,
                       "the user block of a paged file is a whole number of pages");
}

static void put_message(h5q_image *messages, bool tracks_order, h5q_message_type type, unsigned flags,
                        h5q_image *body) {
    h5q_encode_message(messages, tracks_order, type,
                       &(h5q_message){.body = h5q_image_bytes(body), .flags = flags});
    body->size = 0;
}

/* The superblock comes first, and is encoded again once the addresses are known. */
static void encode_empty_file(h5q_image *out, const h5q_edit_options *options) {
    enum { ROOT_ROOM = 256 };
    h5q_image messages = h5q_image_like(out), body = h5q_image_like(out);
    h5q_header header = {.link_count = 1, .attribute_limits = H5Q_DEFAULT_PHASE_LIMITS};
    h5q_encode_superblock(out, false, 0, 0, 0, 0);
    h5q_space_settings space = h5q_space_with_pages(options->page_size);
    uint64_t extension = h5q_encode_extension(out, H5Q_DEFAULT_CHUNK_NODE_K, &space);

    const h5q_list_settings *links = &options->root_links, *attributes = &options->root_attributes;
    bool tracks_order = header.tracks_attribute_order = attributes->tracks_order;
    header.indexes_attribute_order = attributes->indexes_order;
    header.attribute_limits = (h5q_phase_limits){attributes->most_compact, attributes->fewest_dense};
    h5q_entries_info info = h5q_empty_entries_info(links->tracks_order, links->indexes_order);
    h5q_encode_entries_info(&body, H5Q_MESSAGE_LINK, &info);
    put_message(&messages, tracks_order, H5Q_MESSAGE_LINK_INFO, 0, &body);
    h5q_encode_group_info(&body, (h5q_phase_limits){links->most_compact, links->fewest_dense});
    put_message(&messages, tracks_order, H5Q_MESSAGE_GROUP_INFO, H5Q_CONSTANT_FLAG, &body);
    h5q_encode_unused_room(&messages, tracks_order, ROOT_ROOM);
    uint64_t root = h5q_encode_header(out, &header, h5q_image_bytes(&messages));

    h5q_encode_superblock(&body, false, options->user_block, extension, root,
                          h5q_round_up(out->size, h5q_max(options->page_size, 1)));
    if (h5q_ok(out->err)) memcpy(out->bytes, body.bytes, body.size);
    h5q_free_image(&messages);
    h5q_free_image(&body);
}

/* Returns the end of its blocks. */
static uint64_t write_empty_file(h5q_editor *editor, h5q_error *err) {
    h5q_edit_options *options = &editor->options;
    h5q_image image = {.err = err};
    if (check_layout(options, err) && h5q_complete_list_settings(&options->root_links, err) &&
        h5q_complete_list_settings(&options->root_attributes, err))
        encode_empty_file(&image, options);
    uint64_t used = image.size,
             size = options->user_block + h5q_round_up(used, h5q_max(options->page_size, 1));
    if (h5q_ok(err) && h5q_write_through(&editor->pages, options->user_block, image.bytes, used, err))
        h5q_resize_medium(&editor->pages, size, err);
    h5q_free_image(&image);
    editor->pages.store.size = size;
    editor->is_unflushed = true;
    editor->trust = H5Q_TRUSTED;
    editor->replaces = editor->local && editor->local->predecessor >= 0;
    /* A file that replaces none has its name from the start, so that a second writer finds it locked. */
    if (h5q_ok(err) && editor->local && editor->local->is_nameless && !editor->replaces)
        h5q_name_local_medium(editor->local, false, err);
    return used;
}

/* ---- An existing file ---- */

static const char in_several_files[] = "it is one of a family or of split files";

static bool refuse(const char *reason, h5q_error *err) {
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                    "the file cannot be changed in place, as %s; 'h5quill repack' makes a copy that can",
                    reason);
}

static bool check_extension(const h5q_address_space *space, h5q_error *err) {
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    if (h5q_read_header(space, space->extension, &arena, &header, err)) {
        if (header.loss) *err = *header.loss;
        if (header.first[H5Q_MESSAGE_SHARED_TABLE]) refuse("it has a table of shared messages", err);
        if (header.first[H5Q_MESSAGE_DRIVER]) refuse(in_several_files, err);
        if (header.first[H5Q_MESSAGE_CACHE_IMAGE]) refuse("it has an image of the metadata cache", err);
        for (const h5q_message *m = header.unknown; m; m = m->next)
            if (m->flags & H5Q_WRITER_MUST_KNOW_FLAG)
                refuse("its superblock has a message of an unknown type", err);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err);
}

static bool is_usual_width(unsigned width) {
    return width == sizeof(uint32_t) || width == sizeof(uint64_t);
}

static bool check_is_editable(h5q_editor *editor, h5q_error *err) {
    const h5q_address_space *space = editor->space;
    const h5q_file_info *info = &space->info;
    if (space->truncation[0])
        return h5q_fail(err, H5Q_TRUNCATED, info->size, "%s; 'h5quill recover' makes a copy of what is left",
                        space->truncation);
    if (space->has_driver) return refuse(in_several_files, err);
    if (!is_usual_width(info->offset_size) || !is_usual_width(info->length_size))
        return refuse("its offsets or lengths have neither 4 nor 8 bytes", err);
    if (info->space_persists) return refuse("it stores its free space", err);
    if (info->chunk_node_k == 0 || info->chunk_node_k > INT16_MAX ||
        (info->space_strategy == H5Q_PAGED_STRATEGY &&
         (info->space_page_size < H5Q_SMALLEST_USER_BLOCK || info->space_page_size > info->size)))
        return refuse("its superblock has impossible settings", err);
    return !space->extension || check_extension(space, err);
}

/* Make the writes of a commit that a kill has cut short. */
static bool finish_logged_commit(h5q_editor *editor, h5q_error *err) {
    h5q_pages *pages = &editor->pages;
    h5q_address_space plain = *editor->space;
    plain.store = &pages->store;
    plain.info.size = pages->medium_size;
    h5q_vector patches = {0};
    uint64_t start = h5q_read_commit_log(&plain, &patches, err);
    for (size_t i = 0; i < patches.count && h5q_ok(err); i++) {
        const h5q_patch *patch = (const h5q_patch *)patches.items + i;
        uint8_t *bytes = h5q_buffer_reserve(&editor->piece, patch->size, err);
        if (bytes && h5q_read_pages(pages, patch->stored_at, bytes, patch->size, err))
            h5q_write_through(pages, patch->offset, bytes, patch->size, err);
    }
    h5q_vector_free(&patches);
    if (!start || !h5q_ok(err)) return false;
    pages->store.size = start;
    return (editor->options.no_sync || h5q_sync_medium(pages, err)) && h5q_resize_medium(pages, start, err);
}

static bool read_file(h5q_editor *editor, const char *name, h5q_error *err) {
    h5q_close(editor->file);
    editor->file = h5q_open_for_editing(name, &editor->pages.store, editor->options.reading, err);
    editor->space = editor->file ? &editor->file->space : NULL;
    return editor->file && check_is_editable(editor, err);
}

/* libhdf5 marks a file of its newest format while it is open. A SWMR writer gives up the lock, so only of
 * such a writer is it uncertain whether it has died. */
static bool adopt_unclosed(h5q_editor *editor, h5q_error *err) {
    if (editor->space->is_open_for_swmr && editor->local && editor->local->is_locked &&
        !h5q_check_no_other_writer(editor->local, editor->file->name, err))
        return false;
    editor->is_marked_open = true;
    editor->space->info.left_open = false;
    if (h5q_check_is_sound(editor, err)) return true;
    h5q_explain(err, "the file was never closed and is damaged, so it needs 'h5quill recover'");
    return false;
}

/* Bytes past the recorded end are not ours to judge, so new blocks go after them. */
static bool find_space(h5q_editor *editor, h5q_error *err) {
    h5q_address_space *space = editor->space;
    h5q_allocator *allocator = &editor->allocator;
    h5q_vector holes = {0};
    if (!editor->is_unflushed && h5q_read_hole_list(space, &holes, err)) {
        const h5q_hole *list = holes.items;
        for (size_t i = 0; i < holes.count; i++)
            h5q_add_to_set(&allocator->holes[h5q_pool_of(allocator, list[i].content)],
                           (h5q_extent){list[i].address, list[i].size});
        editor->hole_list = (h5q_extent){list[holes.count - 1].address, list[holes.count - 1].size};
        if (editor->trust == H5Q_NOT_AUDITED) editor->trust = H5Q_TRUSTED;
        h5q_commit_space(allocator);
    }
    h5q_vector_free(&holes);
    editor->first_end = editor->old_end = editor->is_unflushed ? 0 : allocator->end;
    h5q_lower_old_end(editor);
    space->padding = 0;
    space->info.size = space->info.expected_size = editor->stored_size;
    return h5q_ok(err);
}

/* ---- Opening and closing ---- */

static void free_editor(h5q_editor *editor) {
    if (editor->space && editor->space->editor) {
        h5q_close_object(editor->root);
        h5q_free_chunk_cache(editor);
        h5q_free_objects(editor);
        editor->space->editor = NULL;
    }
    h5q_close(editor->file);
    h5q_free_allocator(&editor->allocator);
    h5q_forget_open_collections(&editor->collections);
    h5q_forget_old_values(&editor->undo);
    h5q_forget_group_paths(editor);
    h5q_vector_free(&editor->siblings);
    h5q_map_free(&editor->types);
    h5q_map_free(&editor->memory_types);
    h5q_arena_free(&editor->type_arena);
    h5q_free_image(&editor->scratch);
    h5q_free_image(&editor->body);
    h5q_free_image(&editor->found);
    h5q_free_image(&editor->header);
    h5q_buffer_free(&editor->piece);
    if (editor->pages.store.read) h5q_free_pages(&editor->pages);
    if (editor->local) h5q_close_local_medium(editor->local);
    h5q_destroy_lock(&editor->lock);
    free(editor->local);
    free(editor->memory.bytes);
    free(editor);
}

/* What a failed commit has left in the file is taken out again, as far as that can be done. */
static void commit_or_abandon(h5q_editor *editor, h5q_error *err) {
    if (!h5q_take_turn(editor->file, err)) return;
    *err = editor->failure;
    h5q_error ignored;
    if (!h5q_ok(err) || !h5q_commit_for_closing(editor, err))
        h5q_abandon_changes(editor, h5q_clear(&ignored));
    editor->is_mid_change = false;
    h5q_end_edit(editor, err);
}

h5q_status h5q_commit_and_close(h5q_file *file, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = file ? (h5q_editor *)file->space.editor : NULL;
    if (!editor) {
        h5q_close(file);
    } else if (editor->pages.fork_count == h5q_fork_count()) {
        commit_or_abandon(editor, err);
        free_editor(editor);
    } else if (!editor->has_writer) {
        /* A child of fork() cannot free what another thread was changing at that moment. */
        free_editor(editor);
    }
    return err->code;
}

static void close_and_warn(h5q_file *file) {
    h5q_options options = *file->space.options;
    h5q_error failure;
    if (h5q_commit_and_close(file, &failure) == H5Q_OK || !options.warn) return;
    h5q_explain(&failure, "the changes since the last commit are lost");
    options.warn(options.warn_context, &failure);
}

static h5q_editor *new_editor(const h5q_edit_options *options, h5q_error *err) {
    h5q_edit_options full;
    h5q_editor *editor =
        h5q_copy_sized(options, &full, sizeof full, err) ? h5q_alloc_zeroed(1, sizeof *editor, err) : NULL;
    if (!editor) return NULL;
    editor->options = full;
    editor->group_paths.budget = editor->type_arena.budget = UINT64_MAX;
    h5q_clear(&editor->failure);
    h5q_init_lock(&editor->lock);
    return editor;
}

static bool start(h5q_editor *editor, const char *name, const h5q_medium *medium, uint64_t size,
                  h5q_error *err) {
    h5q_pages *pages = &editor->pages;
    h5q_init_pages(pages, medium, size);
    uint64_t used = size == 0 ? write_empty_file(editor, err) : 0;
    if (editor->local) memcpy(pages->store.identity, editor->local->identity, sizeof pages->store.identity);
    if (!h5q_ok(err) || !read_file(editor, name, err)) return false;
    /* The reader has laid a commit log over our store. */
    if (editor->space->store != &pages->store &&
        (!finish_logged_commit(editor, err) || !read_file(editor, name, err)))
        return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the log of an unfinished commit cannot be read");

    h5q_address_space *space = editor->space;
    editor->stored_size = pages->medium_size;
    editor->recorded_end = editor->stored_size - space->info.user_block;
    editor->allocator = h5q_new_allocator(space, &editor->lock, editor->recorded_end);
    editor->allocator.defers_all = editor->options.erases;
    if (used) h5q_add_to_set(&editor->allocator.holes[0], (h5q_extent){used, editor->allocator.end - used});
    if ((space->info.left_open && !adopt_unclosed(editor, err)) || !find_space(editor, err)) return false;

    h5q_set_reading_hooks(editor);
    editor->hooks.close = close_and_warn;
    h5q_init_chunk_cache(editor);
    space->editor = &editor->hooks;
    editor->root = h5q_open_object(editor->file, "/", err);
    return editor->root && (editor->root->info.kind == H5Q_GROUP ||
                            h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the root is not a group"));
}

/* The caller's options need only last for the call that opens the file. */
static h5q_file *finish_opening(h5q_editor *editor, const h5q_error *err) {
    if (editor && h5q_ok(err)) {
        editor->options.reading = NULL;
        return editor->file;
    }
    if (editor) free_editor(editor);
    return NULL;
}

h5q_file *h5q_edit(const char *name, h5q_edit_mode mode, const h5q_edit_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (h5q_is_url(name))
        h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_READ_ONLY, "a remote file cannot be changed");
    h5q_editor *editor =
        h5q_require(err, mode <= H5Q_CREATE_OVER, "unknown mode") ? new_editor(options, err) : NULL;
    if (editor) editor->local = h5q_alloc(sizeof *editor->local, err);
    h5q_medium medium;
    uint64_t size;
    if (editor && editor->local &&
        h5q_open_local_medium(editor->local, name, mode, !editor->options.no_lock, &medium, &size, err))
        start(editor, name, &medium, size, err);
    return finish_opening(editor, err);
}

h5q_file *h5q_edit_memory(const void *bytes, size_t size, const h5q_edit_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = new_editor(options, err);
    if (!editor) return NULL;
    editor->memory = (h5q_memory_medium){h5q_alloc(size, err), size, size};
    if (editor->memory.bytes) {
        if (size) memcpy(editor->memory.bytes, bytes, size);
        h5q_medium medium = h5q_medium_in(&editor->memory);
        start(editor, "", &medium, size, err);
    }
    return finish_opening(editor, err);
}

h5q_file *h5q_edit_custom(const h5q_medium *medium, uint64_t size, const h5q_edit_options *options,
                          h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_medium full;
    bool is_whole = h5q_copy_sized(medium, &full, sizeof full, err) &&
                    h5q_require(err, full.read && full.write && full.resize, "the medium lacks a callback");
    h5q_editor *editor = is_whole ? new_editor(options, err) : NULL;
    if (editor) start(editor, "", &full, size, err);
    return finish_opening(editor, err);
}

const h5q_object *h5q_root(const h5q_file *file) {
    return file->space.editor ? ((const h5q_editor *)file->space.editor)->root : NULL;
}

void *h5q_file_image(h5q_file *file, size_t *size, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_take_turn(file, err);
    if (!editor) return NULL;
    *err = editor->failure;
    void *image = h5q_ok(err) && h5q_commit(editor, false, err) ? h5q_alloc(editor->stored_size, err) : NULL;
    *size = editor->stored_size;
    if (image && !h5q_read_pages(&editor->pages, 0, image, *size, err)) {
        free(image);
        image = NULL;
    }
    h5q_end_edit(editor, err);
    return image;
}
