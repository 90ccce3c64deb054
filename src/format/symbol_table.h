/* Old-style groups (specification III.B and C): a B-tree of nodes of entries, with names in a local heap. */
#ifndef H5Q_FORMAT_SYMBOL_TABLE_H
#define H5Q_FORMAT_SYMBOL_TABLE_H

#include "format/entries.h"

/* Collect the links of the group whose symbol table message is at `message`. */
bool h5q_collect_symbols(const h5q_address_space *v, h5q_cursor *message, h5q_entries *entries);

/* Verify that the keys of the tree agree with the names, so that none is hidden and each can be found. */
bool h5q_verify_symbols(const h5q_address_space *v, h5q_cursor *message, h5q_damage *damage);

#endif
