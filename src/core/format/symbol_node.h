/* The entries of a symbol table node as they are stored, for a node whose group and heap are not known.
 * symbol_table.h has the layout. */
#ifndef H5Q_CORE_FORMAT_SYMBOL_NODE_H
#define H5Q_CORE_FORMAT_SYMBOL_NODE_H

#include "core/format/symbol_table.h"

typedef struct {
    uint64_t name_offset, address;
    unsigned cache_type;
    uint64_t tree, heap;    /* if it caches a group */
    uint64_t target_offset; /* if it caches a soft link */
} h5q_symbol;

/* Replace the contents of `symbols` with the node's entries, up to the first that is plainly damaged. False
 * if an entry is damaged. `err` is set only for want of memory. */
bool h5q_read_symbol_node(const h5q_address_space *space, uint64_t address, h5q_vector *symbols,
                          h5q_error *err);

#endif
