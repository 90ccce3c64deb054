/* Old-style groups (specification III.B and C): a B-tree of nodes of entries, with names in a local heap.
 *
 *     message      address of the B-tree (O), address of the heap (O)
 *     B-tree key   heap offset (L) of the greatest name in the child before it
 *     node         "SNOD", version (1), reserved (1), number of entries (2), room for 2K entries
 *     entry        heap offset of the name (L), address of the object header (O), cache type (4),
 *                  reserved (4), scratch pad (16)
 *     scratch pad  of a group, a copy of its message; of a soft link, the heap offset of its target (4) */
#ifndef H5Q_CORE_FORMAT_SYMBOL_TABLE_H
#define H5Q_CORE_FORMAT_SYMBOL_TABLE_H

#include "core/format/entries.h"

#define H5Q_SYMBOL_NODE_SIGNATURE "SNOD"
enum {
    H5Q_SYMBOL_NODE_VERSION = 1,
    H5Q_SYMBOL_NODE_RESERVED = 1,
    H5Q_SYMBOL_NODE_PREFIX_SIZE = 8,
    H5Q_SYMBOL_CACHE_TYPE_SIZE = 4,
    H5Q_SYMBOL_RESERVED = 4,
    H5Q_SCRATCH_PAD_SIZE = 16
};
enum { H5Q_CACHES_NOTHING, H5Q_CACHES_GROUP, H5Q_CACHES_SOFT_LINK };

/* Collect the links of the group whose symbol table message is at `message`. */
bool h5q_collect_symbols(const h5q_address_space *space, h5q_cursor *message, h5q_entries *entries);

/* Also verify what only lookups and writers use: inner keys, siblings, and the copies in scratch pads. */
bool h5q_verify_symbols(const h5q_address_space *space, h5q_cursor *message, h5q_damage *damage);

#endif
