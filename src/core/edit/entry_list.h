/* The links of a group, or the attributes of an object, under edit. `type` says which. A few entries are
 * messages in the header, and many are in dense storage. A list in any other form, such as a symbol table, is
 * rebuilt in one of those at its first change. */
#ifndef H5Q_CORE_EDIT_ENTRY_LIST_H
#define H5Q_CORE_EDIT_ENTRY_LIST_H

#include "core/edit/edited.h"

typedef struct {
    const char *name;
    h5q_span body;           /* of its message */
    uint64_t creation_order; /* of an attribute; a link has it in its body */
} h5q_list_entry_message;

/* False if there is none, and on failure. The body lies in editor->found until the next call. */
bool h5q_find_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type, const char *name,
                    h5q_list_entry_message *found, h5q_error *err);

/* Make the list ready for changes. If damage is in the way, it fails and nothing changes. */
h5q_entry_list *h5q_open_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                                    h5q_error *err);

/* The rest are for an open list, and cannot stop half way. */

/* The creation order of an entry that is about to be added. */
uint64_t h5q_next_creation_order(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                                 h5q_error *err);
bool h5q_add_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                   const h5q_list_entry_message *entry, h5q_error *err);
bool h5q_remove_entry(h5q_editor *editor, h5q_edited *object, h5q_message_type type, const char *name,
                      h5q_error *err);

/* Write the list anew, in the lowest free space. `revise` may be NULL, or may change each body in its place.
 */
typedef bool h5q_revise_fn(h5q_editor *editor, uint8_t *body, size_t size, h5q_error *err);
bool h5q_rebuild_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                            h5q_revise_fn *revise, h5q_error *err);
/* Before a commit: rebuild it if it holds garbage that must not be committed. */
bool h5q_purge_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_error *err);

/* These accept a list that is not open. */

/* Collect the entries, as the reader gives them, and note the blocks that hold them. */
bool h5q_collect_entries(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_entries *entries,
                         h5q_block_notes *notes, h5q_error *err);
bool h5q_settle_entry_list(h5q_editor *editor, h5q_edited *object, h5q_message_type type, h5q_error *err);
void h5q_unload_entry_trees(h5q_editor *editor, h5q_entry_list *list);
void h5q_close_entry_list(h5q_editor *editor, h5q_entry_list *list);

static inline h5q_entry_list *h5q_entry_list_of(h5q_edited *object, h5q_message_type type) {
    return type == H5Q_MESSAGE_LINK ? &object->links : &object->attributes;
}

bool h5q_set_entries_info(h5q_editor *editor, h5q_edited *object, h5q_message_type type,
                          const h5q_entries_info *info, h5q_error *err);

#endif
