/* Committing and abandoning. A commit has three steps, and a sync after each makes it survive a power cut:
 *
 *     1. Write the new blocks. Nothing leads to them yet.
 *     2. Move the superblock's end past them, and write the log.
 *     3. Switch the heaps, and then the objects.
 *
 * After any of these writes the file is valid for libhdf5, which knows nothing of the log. With the log,
 * h5quill also finds all objects of one commit. A kill cannot tear a write within a page, so without syncs
 * there is no log if one such write switches all the objects. A power cut can tear any write. */
#include "core/edit/commit.h"

#include "core/edit/entry_list.h"
#include "core/edit/objects.h"
#include "core/format/hole_list.h"
#include "core/model/path_index.h"

typedef struct {
    h5q_editor *editor;
    h5q_commit_plan plan;
    size_t begun;  /* the switches that have been written, or may have been in part */
    uint64_t size; /* of the file, without the log */
    bool syncs, has_log;
    h5q_buffer merged;
    h5q_error *err;
} commit;

/* ---- Before any write ---- */

/* Bring every change into the store. */
static bool settle_all(h5q_editor *editor, bool is_closing, h5q_error *err) {
    if (!h5q_delete_unlinked(editor, err) || !h5q_store_chunks_of(editor, NULL, err)) return false;
    for (size_t i = 0; i < editor->changed.count; i++) {
        h5q_edited *object = ((h5q_edited **)editor->changed.items)[i];
        if (!h5q_purge_entry_list(editor, object, H5Q_MESSAGE_LINK, err) ||
            !h5q_purge_entry_list(editor, object, H5Q_MESSAGE_ATTRIBUTE, err))
            return false;
    }
    if (!h5q_finish_collections(editor, !is_closing && !editor->options.erases, err) ||
        !h5q_settle(editor, err))
        return false;
    if (!editor->options.erases || editor->trust != H5Q_DISTRUSTED) return true;
    *err = editor->distrust;
    h5q_explain(err,
                "nothing can be erased safely, as the file is damaged; 'h5quill recover' makes a sound copy");
    return false;
}

/* The list names holes that a change may fill, so its signature is overwritten along with the new blocks.
 * That comes before any of them is allocated, as the list's own place is a hole too. */
bool h5q_void_hole_list(h5q_editor *editor, h5q_error *err) {
    static const uint8_t zeros[H5Q_TRAILER_SIZE];
    if (editor->hole_list.size == 0 || editor->is_hole_list_void) return true;
    uint64_t trailer = h5q_extent_end(editor->hole_list) - sizeof zeros;
    editor->is_hole_list_void = h5q_write_block(editor, trailer, (h5q_span){zeros, sizeof zeros}, err);
    return editor->is_hole_list_void;
}

/* ---- Switches ---- */

static bool sync_step(const commit *c) {
    return !c->syncs || h5q_sync_medium(&c->editor->pages, c->err);
}

static uint64_t page_of(const commit *c, uint64_t address) {
    return h5q_offset_of(c->editor->space, address) / H5Q_ATOMIC_PAGE;
}

/* Make one write of the switches from `first` to `end`, without the bytes at either end that are right
 * already. Or write all their old bytes, since a write that failed may have changed any of them. */
static bool write_switches(commit *c, size_t first, size_t end, bool takes_back, h5q_error *err) {
    const h5q_switch *switches = c->plan.switches.items;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = first; i < end; i++) {
        low = h5q_min(low, switches[i].address);
        high = h5q_max(high, switches[i].address + switches[i].size);
    }
    size_t start = 0, size = high - low, stop = size;
    uint64_t offset = h5q_offset_of(c->editor->space, low);
    uint8_t *present = h5q_buffer_reserve(&c->merged, 2 * size, err);
    if (!present || !h5q_read_pages(&c->editor->pages, offset, present, size, err)) return false;
    uint8_t *wanted = memcpy(present + size, present, size);
    for (size_t i = first; i < end; i++)
        memcpy(wanted + (switches[i].address - low),
               c->plan.bytes.bytes + switches[i].at + (takes_back ? switches[i].size : 0), switches[i].size);
    while (!takes_back && start < stop && wanted[start] == present[start]) start++;
    while (!takes_back && start < stop && wanted[stop - 1] == present[stop - 1]) stop--;
    return start == stop ||
           h5q_write_through(&c->editor->pages, offset + start, wanted + start, stop - start, err);
}

/* Write the switches that come before a stage. Those of one stage and one page go together. */
static bool switch_until(commit *c, h5q_switch_stage stage) {
    const h5q_switch *switches = c->plan.switches.items;
    for (size_t first = c->begun; first < c->plan.switches.count && switches[first].stage < stage;
         first = c->begun) {
        const h5q_switch *leader = &switches[c->begun++];
        while (c->begun < c->plan.switches.count && switches[c->begun].stage == leader->stage &&
               page_of(c, switches[c->begun].address + switches[c->begun].size - 1) ==
                   page_of(c, leader->address))
            c->begun++;
        if (!write_switches(c, first, c->begun, false, c->err)) return false;
    }
    return true;
}

/* All objects change within one page, so each goes straight to its last state. */
static bool switch_objects_at_once(commit *c) {
    h5q_switch *switches = c->plan.switches.items;
    size_t first = c->begun, kept = first, end = first;
    for (; end < c->plan.switches.count && switches[end].stage < H5Q_SWITCH_SIBLING; end++)
        if (!switches[end].is_passing && h5q_changed_part(&c->plan, &switches[end]).size)
            switches[kept++] = switches[end];
    memmove(switches + kept, switches + end, (c->plan.switches.count - end) * sizeof *switches);
    c->plan.switches.count -= end - kept;
    c->begun = kept;
    return first == kept || write_switches(c, first, kept, false, c->err);
}

static bool write_log(commit *c) {
    h5q_editor *editor = c->editor;
    h5q_image *log = h5q_reuse_image(editor, &editor->scratch, c->err);
    log->origin = c->size - editor->space->info.user_block;
    h5q_encode_commit_log(&c->plan, log);
    return h5q_ok(c->err) && h5q_write_through(&editor->pages, c->size, log->bytes, log->size, c->err);
}

/* The log goes first, or it would finish the commit for our reader. If these writes fail as well, the file is
 * left as a kill would leave it, and nothing in memory can be relied on. */
static void take_back(commit *c) {
    h5q_error failure;
    h5q_editor *editor = c->editor;
    bool is_taken_back = !c->has_log || h5q_resize_medium(&editor->pages, c->size, h5q_clear(&failure));
    for (; is_taken_back && c->begun; c->begun--)
        is_taken_back = write_switches(c, c->begun - 1, c->begun, true, h5q_clear(&failure));
    if (is_taken_back) return;
    editor->is_stranded = true;
    h5q_begin_change(editor);
}

static bool write_commit(commit *c, uint64_t end) {
    h5q_editor *editor = c->editor;
    h5q_pages *pages = &editor->pages;
    c->size = h5q_offset_of(editor->space, end);
    if (!h5q_plan_superblock(editor, &c->plan, end, c->err) || !h5q_write_out(pages, c->err) ||
        !h5q_resize_medium(pages, c->size, c->err) || !sync_step(c))
        return false;
    bool is_one_write = h5q_is_one_write(editor, &c->plan);
    c->has_log = !is_one_write || c->syncs;
    if (switch_until(c, H5Q_SWITCH_HEAP) && (!c->has_log || write_log(c)) && sync_step(c) &&
        switch_until(c, H5Q_SWITCH_COUNTING) && (!is_one_write || switch_objects_at_once(c)) &&
        switch_until(c, H5Q_SWITCH_SIBLING + 1) && sync_step(c))
        return true;
    take_back(c);
    return false;
}

/* ---- After the last switch ---- */

static bool erase(h5q_editor *editor, h5q_extent block, h5q_error *err) {
    block.offset = h5q_offset_of(editor->space, block.offset);
    return h5q_write_repeated(&editor->pages, block, NULL, 1, err);
}

static bool erase_set(h5q_editor *editor, const h5q_extent_set *blocks, h5q_error *err) {
    for (h5q_extent block = h5q_next_in_set(blocks, 0, 1); block.size;
         block = h5q_next_in_set(blocks, h5q_extent_end(block), 1))
        if (!erase(editor, block, err)) return false;
    return true;
}

/* The holes that the file came with may hold an earlier state of what is removed now. */
static bool erase_released(h5q_editor *editor, bool with_holes, h5q_error *err) {
    h5q_vector *erasures = &editor->collections.erasures;
    for (; erasures->count; erasures->count--)
        if (!erase(editor, ((const h5q_extent *)erasures->items)[erasures->count - 1], err)) return false;
    for (unsigned pool = 0; pool < H5Q_POOLS; pool++)
        if (!erase_set(editor, &editor->allocator.released[pool], err) ||
            (with_holes && !erase_set(editor, &editor->allocator.holes[pool], err)))
            return false;
    return h5q_write_out(&editor->pages, err);
}

/* The commit stands, even if this fails. */
static bool finish_commit(commit *c, uint64_t end) {
    h5q_editor *editor = c->editor;
    bool came_with_holes = editor->hole_list.size > 0;
    editor->recorded_end = end;
    editor->stored_size = c->size;
    editor->is_marked_open = false;
    editor->has_written = true;
    editor->hole_list.size = 0;
    editor->siblings.count = 0;
    h5q_drop_all_held(&editor->pages);
    h5q_forget_old_values(&editor->undo);
    h5q_commit_objects(editor);
    h5q_free_commit_plan(editor, &c->plan);
    /* A log that stays does no harm: it says what the file holds, and the next commit cuts it off first. */
    h5q_error ignored;
    if (c->has_log)
        h5q_resize_medium(&editor->pages, c->size, editor->options.erases ? c->err : h5q_clear(&ignored));
    if (c->syncs) editor->pages.is_unsynced = false;
    if (editor->options.erases && h5q_ok(c->err)) erase_released(editor, came_with_holes, c->err);
    h5q_commit_space(&editor->allocator);
    h5q_lower_old_end(editor);
    return h5q_ok(c->err);
}

/* A new file holds nothing that the order of its syncs could protect, so one sync at the end will do.
 * Abandoning all that was written to it keeps the file that it was to replace. */
bool h5q_secure_new_file(h5q_editor *editor, bool is_closing, h5q_error *err) {
    bool syncs = !editor->options.no_sync;
    if (!editor->is_unflushed || (editor->replaces && editor->was_abandoned)) return true;
    if (editor->replaces) {
        if (!h5q_name_local_medium(editor->local, syncs, err)) return false;
        /* The name may have gone to a copy. */
        editor->space->info.device = editor->local->identity[0];
        editor->space->info.inode = editor->local->identity[1];
    } else if (syncs && !is_closing) {
        if (!h5q_sync_medium(&editor->pages, err)) return false;
        if (editor->local) h5q_sync_local_name(editor->local);
    }
    editor->is_unflushed = false;
    return true;
}

bool h5q_commit(h5q_editor *editor, bool is_closing, h5q_error *err) {
    if (editor->changed.count || editor->unlinked.count || editor->is_marked_open) {
        commit c = {.editor = editor, .syncs = !editor->options.no_sync && !editor->is_unflushed, .err = err};
        bool is_planned = h5q_void_hole_list(editor, err) && settle_all(editor, is_closing, err) &&
                          h5q_plan_switches(editor, &c.plan, err);
        h5q_trim_space(&editor->allocator);
        uint64_t end = h5q_max(editor->recorded_end, h5q_end_with_hole_list(editor));
        if (is_planned && write_commit(&c, end))
            finish_commit(&c, end);
        else
            h5q_free_commit_plan(editor, &c.plan);
        h5q_buffer_free(&c.merged);
        if (!h5q_ok(err)) return false;
    }
    return is_closing || h5q_secure_new_file(editor, false, err);
}

/* ---- Abandoning ---- */

bool h5q_abandon_changes(h5q_editor *editor, h5q_error *err) {
    if (editor->is_stranded)
        return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS,
                        "a commit failed and could not be taken back; open the file again");
    bool was_mid_change = h5q_begin_change(editor);
    h5q_pages *pages = &editor->pages;
    h5q_empty_chunk_cache(editor);
    h5q_forget_open_collections(&editor->collections);
    h5q_forget_group_paths(editor);
    h5q_free_path_indexes(atomic_exchange(&editor->file->path_indexes, NULL));
    editor->file->set->reloads++;
    editor->siblings.count = 0;
    editor->was_abandoned = true;
    editor->has_written |= editor->is_hole_list_void && editor->pages.is_unsynced;
    editor->is_hole_list_void = false;
    h5q_drop_pages(pages);
    h5q_forget_retired_objects(editor);
    h5q_abandon_space(&editor->allocator);
    h5q_clear(&editor->failure);
    if (!h5q_resize_medium(pages, editor->stored_size, err) ||
        !h5q_restore_old_values(&editor->undo, pages, err))
        return false;
    h5q_forget_old_values(&editor->undo);
    return h5q_end_change(editor, was_mid_change, h5q_abandon_objects(editor, err));
}

h5q_status h5q_flush(h5q_file *file, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_take_turn(file, err);
    if (editor && !h5q_ok(&editor->failure))
        *err = editor->failure;
    else if (editor)
        h5q_commit(editor, false, err);
    return h5q_end_edit(editor, err);
}

h5q_status h5q_abandon(h5q_file *file, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_editor *editor = h5q_take_turn(file, err);
    if (editor) h5q_abandon_changes(editor, err);
    return h5q_end_edit(editor, err);
}
