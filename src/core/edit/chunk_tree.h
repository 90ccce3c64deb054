/* A version 1 B-tree of chunks under edit. It is the one chunk index that HDF5 1.8 reads. Its nodes are
 * loaded as they are needed, and those that change are written to fresh blocks. */
#ifndef H5Q_CORE_EDIT_CHUNK_TREE_H
#define H5Q_CORE_EDIT_CHUNK_TREE_H

#include "core/edit/editor.h"
#include "core/format/btree1.h"

/* An entry of a node: a chunk in a leaf, and otherwise another node, once that is loaded. */
typedef struct {
    h5q_chunk_record stored;
    struct h5q_chunk_node *node;
} h5q_chunk_entry;

typedef struct {
    h5q_btree1 format;
    unsigned rank;
    uint64_t element_size;
    h5q_chunk_entry root; /* with no node and no address while there is no chunk */
    bool is_unsettled;
} h5q_chunk_tree;

/* In these, a chunk is named by the coordinates of its first element. */

h5q_chunk_tree h5q_chunk_tree_at(const h5q_editor *editor, uint64_t address, unsigned rank,
                                 size_t element_size);

/* The record's address is undefined if there is no such chunk. */
bool h5q_find_in_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, const uint64_t *start,
                            h5q_chunk_record *record, h5q_error *err);
/* Add a chunk, or replace its record. This cannot stop half way. */
bool h5q_put_in_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, const uint64_t *start,
                           h5q_chunk_record record, h5q_error *err);

/* Visit each chunk in order. The visitor may change the record, and removes the chunk by making its address
 * undefined. Nodes from `first_moved` on are moved to the lowest free space. This cannot stop half way. */
typedef bool h5q_revise_chunk_fn(void *context, const uint64_t *start, h5q_chunk_record *record,
                                 h5q_error *err);
bool h5q_revise_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, h5q_revise_chunk_fn *visit,
                           void *context, uint64_t first_moved, h5q_error *err);

/* Afterwards tree->root.stored.address leads to all of it. */
bool h5q_settle_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree, h5q_error *err);
/* Free its nodes. If it was settled, it stays usable. */
void h5q_unload_chunk_tree(h5q_editor *editor, h5q_chunk_tree *tree);

#endif
