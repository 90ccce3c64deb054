/* Dense storage under edit: a heap, and its indexes by name and perhaps by creation order. */
#ifndef H5Q_CORE_EDIT_DENSE_LIST_H
#define H5Q_CORE_EDIT_DENSE_LIST_H

#include "core/edit/entry_heap.h"
#include "core/edit/entry_list.h"

typedef struct h5q_dense_list {
    h5q_entry_heap heap;
    h5q_record_tree names, orders;
    bool indexes_order;
} h5q_dense_list;

/* Open the storage that `info` points at, or make one if it has none. NULL with no error for storage of a
 * form that we do not add to. */
h5q_dense_list *h5q_open_dense_list(h5q_editor *editor, h5q_message_type type, const h5q_entries_info *info,
                                    h5q_error *err);
void h5q_close_dense_list(h5q_editor *editor, h5q_dense_list *list);

/* As their namesakes in entry_list.h. */
bool h5q_find_dense_entry(h5q_editor *editor, h5q_dense_list *list, const char *name,
                          h5q_list_entry_message *found, h5q_error *err);
bool h5q_add_dense_entry(h5q_editor *editor, h5q_dense_list *list, const h5q_list_entry_message *entry,
                         h5q_error *err);
bool h5q_remove_dense_entry(h5q_editor *editor, h5q_dense_list *list, const char *name, h5q_error *err);

/* `info` receives the addresses. */
bool h5q_settle_dense_list(h5q_editor *editor, h5q_dense_list *list, h5q_entries_info *info, h5q_error *err);

/* Compare the name in the body of a link or attribute message with `name`, as strcmp does. */
int h5q_compare_entry_name(const h5q_editor *editor, h5q_message_type type, h5q_span body, const char *name,
                           h5q_error *err);
/* The creation order in the body of a link message, or 0. */
uint64_t h5q_order_of_link(const h5q_editor *editor, h5q_span body, h5q_error *err);

#endif
