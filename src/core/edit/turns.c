/* Taking turns on a file under edit: one thread may change it, or any number may read it.
 *
 * A reading call may run on several threads, and may read other objects on its way. Each of those takes a
 * turn of its own while the call holds one, so a reader never waits for a writer that is itself only waiting.
 * The first reader after a change settles it. */
#include "core/edit/chunked.h"

#include <assert.h>

/* The reading calls that this thread is in, the innermost first. */
static _Thread_local const h5q_reading *innermost;

static bool is_reading(const h5q_editor *editor) {
    const h5q_reading *reading = innermost;
    while (reading && reading->hooks != &editor->hooks) reading = reading->outer;
    return reading;
}

static bool is_in_child(const h5q_editor *editor) {
    return editor->pages.fork_count != h5q_fork_count();
}

/* These three are called under the lock. */

static bool is_writer(const h5q_editor *editor) {
    return editor->has_writer && pthread_equal(editor->writer, pthread_self());
}

static void await_turn(h5q_editor *editor) {
    editor->waiters++;
    h5q_await_change(&editor->lock);
    editor->waiters--;
}

static void become_writer(h5q_editor *editor) {
    editor->has_writer = true;
    editor->writer = pthread_self();
}

static void stop_writing(h5q_editor *editor, h5q_error *err, bool goes_on_reading) {
    if (editor->is_mid_change) {
        assert(!h5q_ok(err));
        h5q_explain(err, "a change failed half way, so all changes since the last commit must be abandoned");
        editor->failure = *err;
        editor->is_mid_change = false;
    }
    h5q_take_lock(&editor->lock);
    editor->has_writer = false;
    editor->readers += goes_on_reading;
    if (editor->waiters) h5q_announce_change(&editor->lock);
    h5q_drop_lock(&editor->lock);
}

/* ---- Changing ---- */

h5q_editor *h5q_take_turn(const h5q_file *file, h5q_error *err) {
    h5q_editor *editor = (h5q_editor *)file->space.editor;
    const char *refusal = NULL;
    if (!editor)
        refusal = file->set->root->space.editor
                      ? "the object is in another file, which is open only for reading"
                      : "the file is open only for reading";
    else if (is_in_child(editor))
        refusal = "only the process that opened the file can change it";
    if (refusal) {
        h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_READ_ONLY, "%s", refusal);
        return NULL;
    }

    h5q_take_lock(&editor->lock);
    bool is_nested = is_writer(editor) || is_reading(editor);
    while (!is_nested && (editor->has_writer || editor->readers)) await_turn(editor);
    if (!is_nested) become_writer(editor);
    h5q_drop_lock(&editor->lock);
    if (is_nested) h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "this callback cannot change the file");
    return is_nested ? NULL : editor;
}

static bool check_is_usable(const h5q_editor *editor, const h5q_array *array, h5q_error *err) {
    if (!h5q_ok(&editor->failure) && h5q_ok(err)) *err = editor->failure;
    if (array && array->is_gone)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object was abandoned before it was committed");
    return h5q_ok(err);
}

h5q_editor *h5q_begin_edit(const h5q_object *object, h5q_error *err) {
    h5q_editor *editor = h5q_take_turn(object->info.file, err);
    if (!editor || (check_is_usable(editor, &object->array, err) && h5q_void_hole_list(editor, err) &&
                    h5q_trim_memory(editor, err)))
        return editor;
    h5q_end_edit(editor, err);
    return NULL;
}

h5q_status h5q_end_edit(h5q_editor *editor, h5q_error *err) {
    if (editor) stop_writing(editor, err, false);
    return err->code;
}

/* ---- Reading ---- */

/* The chunks that must be stored are those of `dataset`, or of all datasets if it is NULL. */
static bool needs_work(const h5q_editor *editor, bool needs_stored_chunks, const h5q_edited *dataset) {
    if (!h5q_ok(&editor->failure)) return false;
    if (editor->unsettled.count || h5q_has_unsettled_collections(&editor->collections)) return true;
    if (!needs_stored_chunks) return false;
    return dataset ? dataset->chunked && dataset->chunked->waiting : editor->chunks.waiting != 0;
}

/* A child of fork() inherits the counts of threads that it does not have. */
static bool adopt_in_child(h5q_editor *editor, h5q_error *err) {
    if (editor->readers_fork_count == h5q_fork_count()) return true;
    if (editor->has_writer)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the process forked while the file was being changed");
    editor->readers = editor->waiters = 0;
    editor->readers_fork_count = h5q_fork_count();
    return true;
}

static bool begin_reading(h5q_reading *reading, const h5q_array *array, bool needs_stored_chunks,
                          h5q_error *err) {
    h5q_editor *editor = (h5q_editor *)reading->hooks;
    const h5q_edited *dataset = needs_stored_chunks && array ? ((const h5q_object *)array)->edited : NULL;
    bool is_nested = is_reading(editor), settles = false;
    h5q_take_lock(&editor->lock);
    bool goes_on = adopt_in_child(editor, err);
    reading->is_counted = goes_on && !is_nested && !is_writer(editor);
    if (reading->is_counted) {
        while (editor->has_writer || (editor->readers && needs_work(editor, needs_stored_chunks, dataset)))
            await_turn(editor);
        settles = needs_work(editor, needs_stored_chunks, dataset);
        if (settles)
            become_writer(editor);
        else
            editor->readers++;
    }
    h5q_drop_lock(&editor->lock);
    if (!goes_on) return false;

    if (settles) {
        if (!needs_stored_chunks || h5q_store_chunks_of(editor, dataset, err)) h5q_settle(editor, err);
        stop_writing(editor, err, true);
    }
    reading->outer = innermost;
    innermost = reading;
    if (check_is_usable(editor, array, err)) return true;
    h5q_end_reading(reading);
    return false;
}

static void end_reading(h5q_reading *reading) {
    h5q_editor *editor = (h5q_editor *)reading->hooks;
    assert(innermost == reading);
    innermost = reading->outer;
    if (!reading->is_counted) return;
    h5q_take_lock(&editor->lock);
    if (editor->readers && --editor->readers == 0 && editor->waiters) h5q_announce_change(&editor->lock);
    h5q_drop_lock(&editor->lock);
}

static bool has_waiting_chunks(const h5q_array *array) {
    const h5q_edited *object = ((const h5q_object *)array)->edited;
    return object && object->chunked && object->chunked->waiting;
}

static bool is_deleted(h5q_edit_hooks *hooks, uint64_t address) {
    h5q_editor *editor = (h5q_editor *)hooks;
    const h5q_edited *object = h5q_loaded_at(editor, address);
    return object ? object->link_count == 0 && !h5q_is_open(editor, object)
                  : h5q_is_unused(&editor->allocator, address);
}

void h5q_set_reading_hooks(h5q_editor *editor) {
    editor->hooks.lock = &editor->lock;
    editor->hooks.is_deleted = is_deleted;
    editor->readers_fork_count = h5q_fork_count();
    editor->hooks.begin_reading = begin_reading;
    editor->hooks.end_reading = end_reading;
    editor->hooks.attach = h5q_attach_handle;
    editor->hooks.detach = h5q_detach_handle;
    editor->hooks.has_waiting_chunks = has_waiting_chunks;
    editor->hooks.cached_chunk = h5q_cached_elements;
}
