/* Copying objects from an open file to an output. `repack` stops at the first loss, and `recover` goes on.
 *
 * A copier remembers what it has copied, so an object with several names is copied once, and references and
 * committed types lead to the copies. The callbacks run one at a time, but not always on the calling thread.
 * If the copy lies in another folder, the names of other files in it are changed to lead where they did.
 * The callbacks may call the writer, for instance to add an attribute to the object in hand. */
#ifndef H5Q_TOOLKIT_COPY_COPY_H
#define H5Q_TOOLKIT_COPY_COPY_H

#include "core/write/declare.h"
#include "toolkit/copy/guard.h"
#include "toolkit/copy/output.h"
#include "toolkit/job/progress.h"

typedef struct h5q_copier h5q_copier;

/* The id of a copy is its original's address. The ids from this one on are left to the caller. */
#define H5Q_FIRST_SPARE_ID (UINT64_C(1) << 63)

/* What is being copied. */
typedef struct {
    const char *path;         /* in the new file; "#ADDRESS" for an object that no link leads to */
    const char *attribute;    /* or NULL */
    const h5q_object *object; /* the attribute if one is named, else the object; NULL if it did not open */
    uint64_t id;              /* the writer's, of the object at `path`; 0 if that did not open */
} h5q_copy_place;

typedef enum {
    H5Q_LOST_OBJECT,     /* it and the link to it are left out */
    H5Q_LOST_LINKS,      /* some of the group's, whose names are unknown */
    H5Q_LOST_NAME,       /* the link cannot have its name, and gets one like it */
    H5Q_LOST_ATTRIBUTES, /* the one that is named, or else some whose names are unknown */
    H5Q_LOST_VALUES,     /* some are left unwritten; a string, sequence or reference becomes null */
    H5Q_LOST_TARGET      /* a reference names an object that does not open, and becomes null */
} h5q_loss_kind;

/* Callbacks may be NULL, but for `lose`. One that returns false ends the copy with H5Q_STOPPED. */
typedef struct {
    void *context;

    /* Something is damaged, or cannot be carried over. */
    bool (*lose)(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause);

    /* Asked before a link is copied. Here false only leaves it out. */
    bool (*keeps_link)(void *context, const h5q_object *group, const char *name);

    /* The same for an attribute of the object with the id `owner`. */
    bool (*keeps_attribute)(void *context, uint64_t owner, const char *name);

    /* A dataset is about to be added. May change `storage`, which starts as the dataset's own or, if that is
     * inlined, as plain storage. What it points at must last until the dataset's values are copied. Chunks
     * are copied as stored unless their dimensions, or the pointer to their filters, change. */
    bool (*choose_storage)(void *context, const h5q_copy_place *place, h5q_storage *storage);

    /* Whether to do for one dataset what `inlines` does for all. */
    bool (*inlines_dataset)(void *context, const h5q_info *dataset);

    /* An object and its attributes have been added. Set `has_values` after writing a dataset's values
     * yourself; otherwise the copier does that next. */
    bool (*added)(void *context, const h5q_copy_place *place, bool *has_values);

    /* Whether an object lies outside the part of the file that was asked for. Dimension scales forget such
     * datasets. */
    bool (*is_outside)(void *context, const h5q_file *file, uint64_t address);

    /* Asked of the target of a reference that has not been met yet. Here false makes the reference null. */
    bool (*follows_reference)(void *context, h5q_file *file, uint64_t address, h5q_error *err);

    h5q_guard *guard; /* told of the files that the copied links and datasets name; may be NULL */
    h5q_progress
        *progress; /* advanced by the stored bytes that are copied, and at each object; may be NULL */

    bool detaches_lost; /* dimension scales forget the datasets that do not open */
    bool inlines;       /* virtual datasets, external raw data and external links become plain contents */
    bool expands_soft_links, expands_external_links;     /* into hard links, unless they lead nowhere */
    bool makes_attributes_native, makes_datasets_native; /* see retyping.h */
    bool keeps_file_names;                               /* as in h5q_copy_options */
    bool trusts_chunks; /* those that are copied as stored are not decoded, so damage is copied with them */
    const struct h5q_link_choice *choice; /* see link_choice.h; NULL for all links */
    const struct h5q_subset *subset;      /* see subset.h; NULL for all values */
} h5q_copy_settings;

/* For the `lose` callback of a job that the first loss ends. A harmless one becomes a warning of `file`. Any
 * other goes to `loss`, after the path of its object, and the result is false. */
bool h5q_allow_only_harmless_loss(h5q_file *file, const h5q_copy_place *place, h5q_loss_kind kind,
                                  const h5q_error *cause, h5q_error *loss);

/* Whether following a link failed because its target is missing, or because links form a loop. */
static inline bool h5q_leads_nowhere(const h5q_error *cause) {
    return cause->code == H5Q_NOT_FOUND || cause->code == H5Q_LIMIT;
}

/* All three must outlive the copier. */
h5q_copier *h5q_open_copier(h5q_file *file, h5q_copy_output output, const h5q_copy_settings *settings,
                            h5q_error *err);
void h5q_close_copier(h5q_copier *copier);

/* These fail only if a callback stopped them, or for a fault of the writer or a want of memory. */

bool h5q_copy_user_block(h5q_copier *copier, h5q_error *err);

/* Copy an object and all under it, unless it has been copied. The caller adds a link to it, unless it is the
 * first group and so the root, or h5q_has_copied says that it was lost. */
bool h5q_copy_tree(h5q_copier *copier, const h5q_object *object, const char *path, h5q_error *err);
bool h5q_has_copied(const h5q_copier *copier, uint64_t address);

/* Copy, with no name, what only references and uses of committed types lead to. h5q_finish may follow. */
bool h5q_copy_unlinked(h5q_copier *copier, h5q_error *err);

/* Turn raw elements of place->object into the writer's, in place: variable-length values move, and references
 * lead to the copies. What is lost becomes null, and goes to `lose` once for each call. Unless `lost` is
 * NULL, it has a flag for each element: one that is set already is passed over, and H5Q_LOST_VALUES sets it.
 */
bool h5q_translate_elements(h5q_copier *copier, const h5q_copy_place *place, void *elements, size_t count,
                            uint8_t *lost, h5q_error *err);

#endif
