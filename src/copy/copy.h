/* Copying objects from an open file to a writer. `repack` stops at the first loss, and `recover` goes on.
 *
 * A copier remembers what it has copied, so an object with several names is copied once, and references and
 * committed types lead to the copies. The callbacks run one at a time, but not always on the calling thread.
 * They may call the writer, for instance to add an attribute to the object in hand. */
#ifndef H5Q_COPY_COPY_H
#define H5Q_COPY_COPY_H

#include "h5quill_write.h"

typedef struct h5q_copier h5q_copier;

/* What is being copied. */
typedef struct {
    const char *path;         /* in the new file; "#ADDRESS" for an object that no link leads to */
    const char *attribute;    /* or NULL */
    const h5q_object *object; /* the attribute if one is named, else the object; NULL if it did not open */
    uint64_t id;              /* the writer's, of the object at `path`; 0 if it is not in the new file */
} h5q_copy_place;

typedef enum {
    H5Q_LOST_OBJECT,     /* it and the link to it are left out */
    H5Q_LOST_LINKS,      /* some of the group's, whose names are unknown */
    H5Q_LOST_NAME,       /* the link cannot have its name, and gets one like it */
    H5Q_LOST_ATTRIBUTES, /* the one that is named, or else some whose names are unknown */
    H5Q_LOST_FILL,       /* a fill value that points elsewhere; it becomes the default */
    H5Q_LOST_VALUES,     /* of a dataset or attribute; `lose_box` tells which */
    H5Q_LOST_TARGET      /* a reference led nowhere in the original, and becomes null */
} h5q_loss_kind;

/* Callbacks may be NULL, but for `lose`. One that returns false ends the copy with H5Q_STOPPED. */
typedef struct {
    void *context;

    /* Something is damaged, or cannot be carried over. */
    bool (*lose)(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause);

    /* Exactly which elements are lost: for each dimension, `dims` coordinates from `start`. Boxes come in any
     * order, may be small, and never overlap. Floats in them become NaN, and all else the fill value. */
    bool (*lose_box)(void *context, const h5q_copy_place *place, const uint64_t *start, const uint64_t *dims);

    /* May change the layout, chunks and filters in `storage`, which starts as the dataset's own or, if that
     * is inlined, as plain storage. What it points at must last until the next call. */
    bool (*choose_storage)(void *context, const h5q_copy_place *place, h5q_storage *storage);

    /* An object is in the new file with its attributes and values. A group's links are still to come. */
    bool (*done)(void *context, const h5q_copy_place *place);

    void (*advance)(void *context, uint64_t stored_bytes); /* about that many more of the file are done */

    bool inlines; /* virtual datasets, external raw data and external links become plain contents */
    const struct h5q_link_choice *choice; /* see link_choice.h; NULL for all links */
} h5q_copy_settings;

/* All three must outlive the copier. */
h5q_copier *h5q_open_copier(h5q_file *file, h5q_writer *writer, const h5q_copy_settings *settings,
                            h5q_error *err);
void h5q_close_copier(h5q_copier *copier);

/* These fail only if a callback stopped them, or for a fault of the writer or a want of memory. */

bool h5q_copy_user_block(h5q_copier *copier, h5q_error *err);

/* Copy an object and all under it, and set `id` to the copy's, or to 0 if it was lost. The caller adds a link
 * to it, unless it is the first group and so the root. Only the id is set if it has been copied before. */
bool h5q_copy_tree(h5q_copier *copier, const h5q_object *object, const char *path, uint64_t *id,
                   h5q_error *err);

/* Copy, with no name, what only references and uses of committed types lead to. h5q_finish may follow. */
bool h5q_copy_unlinked(h5q_copier *copier, h5q_error *err);

/* The id of the copy of the object at `address`, or 0 if it has not been copied. */
uint64_t h5q_copied_id(const h5q_copier *copier, uint64_t address);

/* An id for an object that the caller adds itself, such as a group for what was found. 0 on failure. */
uint64_t h5q_spare_id(h5q_copier *copier, h5q_error *err);

/* Chunks of about a megabyte that keep the order of a contiguous dataset. The rank is at least 1. */
void h5q_choose_chunks(const h5q_shape *shape, size_t element_size, uint64_t *chunk_dims);

#endif
