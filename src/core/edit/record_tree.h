/* A version 2 B-tree under edit. Its nodes are loaded as they are needed, and those that change are written
 * to fresh blocks, as is its header. */
#ifndef H5Q_CORE_EDIT_RECORD_TREE_H
#define H5Q_CORE_EDIT_RECORD_TREE_H

#include "core/edit/editor.h"
#include "core/format/btree2.h"

/* A pointer to a node, and the node once it is loaded. */
typedef struct {
    h5q_btree2_pointer stored;
    struct h5q_record_node *node;
} h5q_record_link;

typedef struct {
    h5q_btree2 header; /* its root and counts are right once it is settled */
    h5q_record_link root;
    bool is_unsettled;
} h5q_record_tree;

/* `compare` is negative, zero or positive as the record is before, at or after the key. It may fail. */
typedef struct {
    int (*compare)(void *context, const uint8_t *record, h5q_error *err);
    void *context;
} h5q_record_key;

/* With an undefined address the tree is a new one. */
bool h5q_open_record_tree(h5q_editor *editor, h5q_record_tree *tree, uint64_t address, h5q_btree2_kind kind,
                          size_t record_size, h5q_error *err);

/* NULL if there is none, or on failure. The record stays until the tree changes. */
const uint8_t *h5q_find_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key, h5q_error *err);
bool h5q_insert_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key, const uint8_t *record,
                       h5q_error *err);
/* Fails if there is no such record. */
bool h5q_remove_record(h5q_editor *editor, h5q_record_tree *tree, h5q_record_key key, h5q_error *err);

/* Afterwards tree->header.address leads to all of it. */
bool h5q_settle_record_tree(h5q_editor *editor, h5q_record_tree *tree, h5q_error *err);
/* Free its nodes. If it was settled, it stays usable. */
void h5q_unload_record_tree(h5q_editor *editor, h5q_record_tree *tree);

#endif
