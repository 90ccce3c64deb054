/* An object of a file under edit. There is one of these for each object that is open or has been changed. */
#ifndef H5Q_CORE_EDIT_EDITED_H
#define H5Q_CORE_EDIT_EDITED_H

#include "core/edit/editor.h"
#include "core/format/encoders.h"
#include "core/format/message/attribute.h"

/* The links of a group, or the attributes of an object; see entry_list.h. */
typedef struct {
    bool is_open;      /* until it is, the other fields are unset and the store is up to date */
    bool is_unsettled; /* its information message lags behind */
    h5q_entries_info info;
    h5q_phase_limits limits;
    uint64_t count;
    struct h5q_dense_list *dense; /* NULL if its entries are messages in the header */
} h5q_entry_list;

struct h5q_edited {
    uint64_t address;

    /* Closing a handle takes no turn, so these change only under the editor's lock. They stand apart from the
     * other flags, as a compiler may read neighbouring flags with one instruction. */
    bool is_loaded;      /* the fields from `kind` on are set */
    bool is_changed;     /* it is in the editor's list of that name */
    bool is_gone;        /* deleted or abandoned; it stays only for the editor's lists and its handles */
    h5q_object *handles; /* the open ones, linked by their `next_handle` */

    bool is_new;       /* the last commit does not have it */
    bool is_unsettled; /* it is in the editor's list of that name */

    h5q_kind kind;
    uint32_t link_count;
    bool tracks_attribute_order, indexes_attribute_order;
    h5q_phase_limits attribute_limits;
    h5q_times times;
    h5q_image messages; /* of version 2, without those of its link count, continuations and unused room */
    size_t first_block_size;
    h5q_vector continuations; /* of h5q_extent */

    /* Since the last commit. With these, a commit orders its switches so that no kill leaves an object
     * without a link, or with more links than it counts. */
    h5q_image committed_messages;
    uint32_t committed_link_count, links_to_it_made;
    bool has_gained_links, has_lost_links;

    h5q_entry_list links, attributes;
    struct h5q_chunked *chunked; /* of a dataset whose chunks have been written, else NULL */
};

/* ---- edited.c ---- */

/* The object at this address, loaded. Fails if it is one that cannot be changed safely. */
h5q_edited *h5q_load_edited(h5q_editor *editor, uint64_t address, h5q_error *err);
/* NULL unless it is loaded already. */
h5q_edited *h5q_loaded_at(h5q_editor *editor, uint64_t address);
/* As h5q_load_edited for an open object, which must be of the kinds in `kinds`, a bit for each. */
h5q_edited *h5q_edited_of(h5q_editor *editor, const h5q_object *object, unsigned kinds, h5q_error *err);
enum { H5Q_ANY_OBJECT = 1 << H5Q_GROUP | 1 << H5Q_DATASET | 1 << H5Q_DATATYPE };

/* Give a new object its address. Takes `object`, from malloc, whose messages are set. */
bool h5q_add_edited(h5q_editor *editor, h5q_edited *object, h5q_error *err);
/* Call this before each change of an object. */
bool h5q_mark_changed(h5q_editor *editor, h5q_edited *object, h5q_error *err);
/* Count one hard link more or fewer. */
bool h5q_count_link(h5q_editor *editor, h5q_edited *object, bool is_added, h5q_error *err);

/* These change a dataset's message, and what its open handles say. */
bool h5q_set_shape(h5q_editor *editor, h5q_edited *dataset, const h5q_shape *shape, h5q_error *err);
bool h5q_set_layout(h5q_editor *editor, h5q_edited *dataset, const h5q_layout_message *layout,
                    h5q_error *err);

/* The reader's hooks, for each object that it opens and closes. */
bool h5q_attach_handle(h5q_edit_hooks *hooks, h5q_object *handle, h5q_error *err);
void h5q_detach_handle(h5q_edit_hooks *hooks, h5q_object *handle);
/* Whether a caller has it open. */
bool h5q_is_open(h5q_editor *editor, const h5q_edited *object);

/* Free its trees and heaps, written or not, and forget it. */
void h5q_forget_edited(h5q_editor *editor, h5q_edited *object);
/* A new object that is closed, simple and settled is "retired": the store has all of it, so its memory is
 * freed. */
bool h5q_may_retire(h5q_editor *editor, const h5q_edited *object);
void h5q_retire_new_objects(h5q_editor *editor);
/* Before the space is abandoned: those that have been opened again since are gone too. */
void h5q_forget_retired_objects(h5q_editor *editor);
/* After a commit, all objects are unchanged. After abandoning, they are as the store has them again. */
void h5q_commit_objects(h5q_editor *editor);
bool h5q_abandon_objects(h5q_editor *editor, h5q_error *err);
void h5q_free_objects(h5q_editor *editor);

/* ---- messages.c ---- */

/* Fill in the object from its stored header. */
bool h5q_load_messages(h5q_editor *editor, h5q_edited *object, h5q_error *err);
/* Its settings alone, for the encoders. */
h5q_header h5q_header_settings(const h5q_edited *object);
/* With a copy of its messages in `arena`, for the decoders. */
bool h5q_header_of(const h5q_editor *editor, const h5q_edited *object, h5q_arena *arena, h5q_header *header,
                   h5q_error *err);
/* Open it, without settling it. */
h5q_object *h5q_open_edited(h5q_editor *editor, const h5q_edited *object, h5q_error *err);

/* Replace the first message of a type, or add one. */
bool h5q_set_message(h5q_edited *object, h5q_message_type type, unsigned flags, h5q_span body,
                     h5q_error *err);
/* Remove the bytes of `messages` from `start` to `end`. */
void h5q_cut_messages(h5q_edited *object, size_t start, size_t end);
void h5q_remove_messages(h5q_edited *object, h5q_message_type type);

/* ---- settle.c ---- */

/* Whether a first block of this size at this address can lead to all the object's messages. */
bool h5q_fit_first_block(const h5q_editor *editor, h5q_edited *object);
/* Encode a first block with these messages into `out`. What it has no room for goes to `continuation`, which
 * is kept if it holds just that already, and is otherwise replaced by a fresh block or by none. */
bool h5q_encode_first_block(h5q_editor *editor, const h5q_edited *object, h5q_span messages,
                            uint32_t link_count, h5q_extent *continuation, h5q_image *out);

bool h5q_settle_object(h5q_editor *editor, h5q_edited *object, h5q_error *err);
/* Settle all objects and collections. */
bool h5q_settle(h5q_editor *editor, h5q_error *err);
/* Call it only where the caller holds no h5q_edited. */
bool h5q_retire_if_many(h5q_editor *editor, h5q_error *err);
/* Bring the editor's memory back within its bounds. Nothing is lost if this fails for a full disk. */
bool h5q_trim_memory(h5q_editor *editor, h5q_error *err);

/* ---- delete.c ---- */

/* Delete the objects that have no link and are not open, and so in turn those that only they led to. */
bool h5q_delete_unlinked(h5q_editor *editor, h5q_error *err);
/* Take back one hard link to the object at `address`, or one use of the committed type there. */
bool h5q_drop_link_to(h5q_editor *editor, uint64_t address, h5q_error *err);
bool h5q_decode_own_attribute(h5q_editor *editor, h5q_span body, h5q_arena *arena,
                              h5q_attribute_message *attribute, h5q_error *err);
/* Release the heap objects of an attribute's values, and its use of a committed type. */
bool h5q_release_attribute(h5q_editor *editor, h5q_span body, h5q_error *err);

#endif
