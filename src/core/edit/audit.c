/* Looking the file over before its pointers are believed.
 *
 * The older structures have no checksums. If an address or a link count in one is wrong, releasing what it
 * leads to would let us overwrite some other object. So before the first such release, the file's structures
 * are walked. If any is damaged, or two overlap, nothing that the file had is released or overwritten in
 * place. A walk of a large file would cost more than the edit, so it stops early, and the part that it has
 * seen stands for the rest. */
#include "core/base/muting.h"
#include "core/edit/editor.h"
#include "core/verify/verify.h"

#include <stddef.h>

enum { MOST_AUDITED_BLOCKS = 4096 };

/* ---- Noting blocks ---- */

typedef struct {
    h5q_extent extent; /* whose offset is an address */
    h5q_content content;
} noted_block;

static void note_block(h5q_claims *claims, h5q_extent extent, h5q_claim_kind kind) {
    h5q_block_notes *notes = (h5q_block_notes *)claims;
    noted_block block = {{extent.offset - notes->space->info.user_block, extent.size},
                         kind == H5Q_CLAIMED_HUGE_OBJECT ? H5Q_RAW_DATA : H5Q_METADATA};
    if (kind != H5Q_CLAIMED_GLOBAL_HEAP && extent.size)
        h5q_vector_add(&notes->blocks, &block, sizeof block, &notes->failure);
}

void h5q_start_noting_blocks(h5q_block_notes *notes, h5q_address_space *space) {
    notes->claims.take = note_block;
    notes->space = space;
    notes->blocks = (h5q_vector){0};
    h5q_clear(&notes->failure);
    space->claims = &notes->claims;
}

/* Of two blocks with one start, the larger comes first. */
static int by_address(const void *first, const void *second) {
    const h5q_extent *a = first, *b = second;
    return a->offset != b->offset ? h5q_compare(a->offset, b->offset) : h5q_compare(b->size, a->size);
}

/* Loading a huge object notes it as metadata, so the note that knows better comes first. */
static int by_address_and_content(const void *first, const void *second) {
    const noted_block *a = first, *b = second;
    int order = by_address(&a->extent, &b->extent);
    return order ? order : (b->content == H5Q_RAW_DATA) - (a->content == H5Q_RAW_DATA);
}

/* A decoder may note a block and then a part of it. Only the whole is kept. */
static void drop_repeats(h5q_vector *list) {
    h5q_vector_sort(list, sizeof(noted_block), by_address_and_content);
    noted_block *blocks = list->items;
    size_t kept = 0;
    uint64_t kept_end = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t end = h5q_add(blocks[i].extent.offset, blocks[i].extent.size);
        if (end <= kept_end) continue;
        blocks[kept++] = blocks[i];
        kept_end = end;
    }
    list->count = kept;
}

void h5q_stop_noting_blocks(h5q_block_notes *notes) {
    notes->space->claims = NULL;
    drop_repeats(&notes->blocks);
}

h5q_extent h5q_last_noted_block(const h5q_block_notes *notes) {
    const noted_block *blocks = notes->blocks.items;
    return notes->blocks.count ? blocks[notes->blocks.count - 1].extent : (h5q_extent){H5Q_NO_ADDRESS, 0};
}

void h5q_release_noted_blocks(h5q_editor *editor, h5q_block_notes *notes) {
    const noted_block *blocks = notes->blocks.items;
    for (size_t i = 0; i < notes->blocks.count; i++)
        h5q_release_if_trusted(editor, blocks[i].extent, blocks[i].content);
    h5q_vector_free(&notes->blocks);
}

/* ---- The walk ---- */

typedef struct {
    h5q_block_notes metadata;
    h5q_vector raw_data; /* of h5q_extent, each of which only one pointer may lead to */
    h5q_map links;       /* from an object's address, to the hard links that were found */
    size_t budget;       /* of blocks */
    h5q_error fault;
} audit;

static bool goes_on(const audit *a) {
    return h5q_ok(&a->fault) && a->metadata.blocks.count + a->raw_data.count < a->budget;
}

static bool note_raw_data(audit *a, uint64_t offset, uint64_t size) {
    h5q_extent block = {offset - a->metadata.space->info.user_block, size};
    return h5q_space_holds(a->metadata.space, block.offset, size, "values", &a->fault) &&
           h5q_vector_add(&a->raw_data, &block, sizeof block, &a->fault) && goes_on(a);
}

static bool note_chunk(void *context, const h5q_chunk *chunk) {
    return note_raw_data(context, chunk->offset, chunk->size);
}

/* An object beyond a limit is not damaged, only unseen. Such is a virtual dataset whose extent depends on
 * other files. */
static void note_fault(void *context, const char *path, const h5q_error *error) {
    audit *a = context;
    if (!h5q_ok(&a->fault) || error->code == H5Q_LIMIT) return;
    a->fault = *error;
    h5q_explain(&a->fault, "%s", path);
}

static void audit_object(audit *a, const h5q_object *object, const char *path) {
    h5q_error error;
    const h5q_storage *storage = object->info.storage;
    if (h5q_verify_structures(object) != H5Q_OK)
        h5q_set_error(&a->fault, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                      "%s: its header, links or attributes are damaged", path);
    if (storage && storage->offset != H5Q_NO_ADDRESS && storage->size)
        note_raw_data(a, storage->offset, storage->size);
    if (storage && storage->layout == H5Q_CHUNKED &&
        h5q_each_chunk(object, note_chunk, a, &error) != H5Q_OK && error.code != H5Q_STOPPED)
        note_fault(a, path, &error);
}

static h5q_walk_choice audit_link(void *context, const h5q_visit *visit) {
    audit *a = context;
    if (!visit->object) return H5Q_WALK_PAST;
    const h5q_info *info = &visit->object->info;
    uint64_t found = h5q_map_get(&a->links, 0, info->address) + 1;
    h5q_map_put(&a->links, 0, info->address, found, &a->fault);
    if (found > info->link_count)
        h5q_set_error(&a->fault, H5Q_CORRUPT, H5Q_NO_ADDRESS, "%s: it has more links than it counts",
                      visit->path);
    if (!visit->is_repeat) audit_object(a, visit->object, visit->path);
    return goes_on(a) ? H5Q_WALK_INTO : H5Q_WALK_STOP;
}

static void check_for_overlaps(audit *a) {
    h5q_vector *all = &a->raw_data;
    const noted_block *noted = a->metadata.blocks.items;
    for (size_t i = 0; i < a->metadata.blocks.count; i++)
        h5q_vector_add(all, &noted[i].extent, sizeof(h5q_extent), &a->fault);
    h5q_vector_sort(all, sizeof(h5q_extent), by_address);
    const h5q_extent *blocks = all->items;
    for (size_t i = 1; i < all->count; i++)
        if (h5q_add(blocks[i - 1].offset, blocks[i - 1].size) > blocks[i].offset)
            h5q_set_error(&a->fault, H5Q_CORRUPT, h5q_offset_of(a->metadata.space, blocks[i].offset),
                          "two of its structures overlap");
}

/* The medium still holds the last commit whole, so that is walked, through a reader of its own. */
static bool run_audit(h5q_editor *editor, size_t budget, h5q_error *err) {
    h5q_options options = *editor->space->options;
    options.size = sizeof options;
    options.threads = 1;
    options.no_external = true;
    options.follow_writer = false;
    options.warn = NULL;
    const h5q_medium *medium = &editor->pages.medium;
    audit a = {.budget = budget};
    h5q_file *file = h5q_open_custom(medium->read, medium->context, editor->stored_size, &options, &a.fault);
    if (file) {
        h5q_start_noting_blocks(&a.metadata, &file->space);
        h5q_object *root = h5q_open_object(file, "/", &a.fault);
        if (root) audit_object(&a, root, "/");
        h5q_visitor visitor = {sizeof visitor, &a, audit_link, note_fault, H5Q_AS_STORED, false};
        if (root && goes_on(&a)) h5q_walk_group(root, &visitor, NULL);
        h5q_close_object(root);
        h5q_stop_noting_blocks(&a.metadata);
        check_for_overlaps(&a);
        if (h5q_ok(&a.fault)) a.fault = a.metadata.failure;
    }
    h5q_close(file);
    h5q_vector_free(&a.metadata.blocks);
    h5q_vector_free(&a.raw_data);
    h5q_map_free(&a.links);
    editor->trust = h5q_ok(&a.fault) ? H5Q_TRUSTED : H5Q_DISTRUSTED;
    *err = a.fault;
    return h5q_ok(err);
}

bool h5q_trusts_pointers(h5q_editor *editor) {
    if (editor->trust == H5Q_NOT_AUDITED) run_audit(editor, MOST_AUDITED_BLOCKS, &editor->distrust);
    return editor->trust == H5Q_TRUSTED;
}

bool h5q_check_is_sound(h5q_editor *editor, h5q_error *err) {
    return run_audit(editor, SIZE_MAX, err);
}

void h5q_release_if_trusted(h5q_editor *editor, h5q_extent block, h5q_content content) {
    if (block.offset == H5Q_NO_ADDRESS) return;
    /* In a damaged file a wrong pointer may lead to any block, even one of this opening. */
    if (editor->trust == H5Q_DISTRUSTED) return;
    if (block.offset >= editor->first_end || h5q_trusts_pointers(editor))
        h5q_release(&editor->allocator, block, content);
}
