/* What the parts of the copier share. A fault of the source is a "cause" and goes to the `lose` callback;
 * `err` is only for what ends the copy. */
#ifndef H5Q_TOOLKIT_COPY_COPIER_H
#define H5Q_TOOLKIT_COPY_COPIER_H

#include "core/base/map.h"
#include "core/filter/pipeline.h"
#include "core/model/object.h"
#include "toolkit/copy/copy.h"
#include "toolkit/copy/named_files.h"
#include "toolkit/copy/retyping.h"
#include "toolkit/copy/subset.h"

typedef enum {
    H5Q_UNSEEN,
    H5Q_WANTED, /* the new file has its id somewhere, so it must be added */
    H5Q_ADDED,  /* ahead of its turn, without attributes, values or links */
    H5Q_COPIED,
    H5Q_REFUSED /* the writer would not take it */
} h5q_copy_state;

typedef struct {
    h5q_file *file;
    uint64_t address, id;
    const char *path;
} h5q_wanted_object;

struct h5q_copier {
    h5q_file *file;
    h5q_copy_output output;
    const h5q_copy_settings *settings;
    h5q_heap *heap;

    h5q_map states;      /* from an id to its h5q_copy_state */
    h5q_map foreign_ids; /* from the number of another file and an address in it, to an id */
    h5q_vector wanted;   /* of h5q_wanted_object */
    size_t wanted_done;
    h5q_arena paths;      /* of the wanted objects */
    unsigned depth_ahead; /* the calls of h5q_want_added that are under way */

    h5q_arena names; /* of other files, as the copy has them; freed after each link and dataset */
    bool knows_folder, is_beside_original, has_warned_of_names;

    h5q_retyping retyping;        /* of the present dataset */
    h5q_buffer elements;          /* on their way to the writer */
    struct h5q_chunk_slot *slots; /* for chunks that are copied as stored */
};

/* Tell of a loss. True if the copy goes on. */
bool h5q_lose(const h5q_copier *copier, const h5q_copy_place *place, h5q_loss_kind kind,
              const h5q_error *cause, h5q_error *err);
/* The same for a call of the writer that has failed: a refusal is a loss, and anything else is the end. */
bool h5q_lose_to_writer(const h5q_copier *copier, const h5q_copy_place *place, h5q_loss_kind kind,
                        const h5q_error *fault, h5q_error *err);

/* Take what a callback returned. */
static inline bool h5q_may_go_on(bool answer, h5q_error *err) {
    return answer || h5q_fail(err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

/* Fails with H5Q_STOPPED if the caller asks to stop. */
static inline bool h5q_advance_copy(const h5q_copier *copier, uint64_t stored_bytes, h5q_error *err) {
    return !copier->settings->progress || h5q_advance(copier->settings->progress, stored_bytes, err);
}

/* NULL if all of the object is copied. */
static inline const h5q_cut *h5q_cut_in(const h5q_copier *copier, const h5q_object *object) {
    return h5q_cut_of(copier->settings->subset, object->info.file, object->info.address);
}

static inline bool h5q_is_own_file(const h5q_mapping *mapping) {
    return strcmp(mapping->file, ".") == 0;
}

/* renaming.c: the name by which the copy reaches a file that the original names. On failure it is `name`. */
const char *h5q_name_for_copy(h5q_copier *copier, const char *name, h5q_file_use use, h5q_error *err);
/* The absolute folder of a file, with no symbolic link in it, in PATH_MAX bytes. False if there is none. */
bool h5q_resolve_folder_of(const char *path, char *resolved, h5q_error *err);
/* As h5q_name_for_copy, for all the files that a dataset names. */
bool h5q_rename_files_of(h5q_copier *copier, h5q_storage *storage, h5q_error *err);

/* 0 for want of memory. */
uint64_t h5q_id_of(h5q_copier *copier, const h5q_file *file, uint64_t address, h5q_error *err);

static inline h5q_copy_state h5q_state_of(const h5q_copier *copier, uint64_t id) {
    return (h5q_copy_state)h5q_map_get(&copier->states, 0, id);
}

bool h5q_check_opens(h5q_file *file, uint64_t address, h5q_error *cause);

/* See to it that an object is copied, if no link brings that about. Returns its id, or 0 for want of memory.
 * `path` may be NULL. */
uint64_t h5q_want_object(h5q_copier *copier, h5q_file *file, uint64_t address, const char *path,
                         h5q_error *err);

/* object.c: all of an object but its links. Its state then tells whether it was lost. */
bool h5q_copy_contents(h5q_copier *copier, const h5q_copy_place *place, h5q_error *err);
/* Want an object and add it at once, as a file under edit cannot use an id before it has the object. */
bool h5q_want_added(h5q_copier *copier, h5q_file *file, uint64_t address, h5q_error *err);

/* storage.c: set how the copy of a dataset is stored. `chunk_dims` is room for a chunk's dimensions. Fails
 * with a cause if the dataset cannot be carried over. */
bool h5q_plan_storage(const h5q_copier *copier, const h5q_object *dataset, h5q_storage *storage,
                      uint64_t *chunk_dims, h5q_error *cause);
/* Fail unless the values can be read, and stored in this way. */
bool h5q_check_other_storage(const h5q_info *dataset, const h5q_storage *storage, h5q_error *cause);
/* Whether the copy's chunks can be the original's, byte for byte. */
bool h5q_keeps_chunks(const h5q_copier *copier, const h5q_info *dataset, const h5q_storage *storage);
/* Fail unless every filter has an encoder, be it optional or not. */
bool h5q_check_encoders(const h5q_storage *storage, h5q_error *cause);

/* values.c and stored_chunks.c. Both give a dataset up at its first loss. */
bool h5q_copy_values(h5q_copier *copier, const h5q_copy_place *place, const h5q_storage *storage,
                     h5q_error *err);
/* It copies the chunks that fill a box of `dims` at the origin of the copy. */
bool h5q_copy_stored_chunks(h5q_copier *copier, const h5q_copy_place *place, const uint64_t *dims,
                            h5q_error *err);
void h5q_free_chunk_slots(h5q_copier *copier);

/* values.c: read the part of a box that lies in the dataset, and write it. A loss is left in `cause`. */
bool h5q_copy_box(h5q_copier *copier, const h5q_copy_place *place, const uint64_t *start,
                  const uint64_t *box_dims, h5q_error *cause, h5q_error *err);

/* Sort out a failure of the writer: a refusal goes to `cause`, and anything else to `err`. Returns false. */
bool h5q_blame_writer(const h5q_error *fault, h5q_error *cause, h5q_error *err);

#endif
