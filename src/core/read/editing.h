/* What the reader knows of a file that is under edit. core/edit/turns.c provides the hooks. */
#ifndef H5Q_CORE_READ_EDITING_H
#define H5Q_CORE_READ_EDITING_H

#include "core/base/lock.h"
#include "core/read/array.h"

/* A turn to read. While it lasts, no thread changes the file, and its store has every change but the chunks
 * that wait in the editor's cache. A thread may take one turn inside another, and ends them in the reverse
 * order. */
typedef struct h5q_reading {
    struct h5q_edit_hooks *hooks; /* NULL for any other file, where a turn costs nothing */
    const struct h5q_reading *outer;
    bool is_counted;
} h5q_reading;

typedef struct h5q_edit_hooks {
    h5q_lock *lock;      /* held for a moment while an open object's shape or the file's size changes */
    uint64_t generation; /* counts the changes to where any dataset's values are */
    bool (*begin_reading)(h5q_reading *reading, const h5q_array *array, bool needs_stored_chunks,
                          h5q_error *err);
    void (*end_reading)(h5q_reading *reading);
    /* The editor keeps the shape, layout and link count of each open object up to date. */
    bool (*attach)(struct h5q_edit_hooks *hooks, h5q_object *handle, h5q_error *err);
    void (*detach)(struct h5q_edit_hooks *hooks, h5q_object *handle);
    /* The elements of the chunk that starts there, if the editor has them. They are newer than any that are
     * stored. */
    const uint8_t *(*cached_chunk)(const h5q_array *array, const uint64_t *start);
    bool (*has_waiting_chunks)(const h5q_array *array);
    /* Whether the object that had this address has lost its last link and is not open. */
    bool (*is_deleted)(struct h5q_edit_hooks *hooks, uint64_t address);
    void (*close)(h5q_file *file);
} h5q_edit_hooks;

/* Between these two, the facts of an h5q_snapshot can be read without a turn. */
static inline void h5q_lock_facts(const h5q_address_space *space) {
    if (space->editor) h5q_take_lock(space->editor->lock);
}

static inline void h5q_unlock_facts(const h5q_address_space *space) {
    if (space->editor) h5q_drop_lock(space->editor->lock);
}

/* Only a turn that has begun is ended. */
static inline bool h5q_begin_reading(const h5q_address_space *space, h5q_reading *reading, h5q_error *err) {
    reading->hooks = space->editor;
    return !reading->hooks || reading->hooks->begin_reading(reading, NULL, false, err);
}

/* For an open object of any kind. With `needs_stored_chunks`, its index has all its chunks; only a thread
 * that no other reader waits for may ask that. */
static inline bool h5q_begin_reading_array(const h5q_array *array, bool needs_stored_chunks,
                                           h5q_reading *reading, h5q_error *err) {
    reading->hooks = array->space->editor;
    return !reading->hooks || reading->hooks->begin_reading(reading, array, needs_stored_chunks, err);
}

/* A turn for a whole job, which then sees the file as of one moment, with all its chunks in their indexes. */
static inline bool h5q_hold_still(const h5q_address_space *space, h5q_reading *reading, h5q_error *err) {
    reading->hooks = space->editor;
    return !reading->hooks || reading->hooks->begin_reading(reading, NULL, true, err);
}

static inline void h5q_end_reading(h5q_reading *reading) {
    if (reading->hooks) reading->hooks->end_reading(reading);
}

#endif
