/* The entries of a symbol table node as they are stored, for a node whose group and heap are not known.
 * format/symbol_table.h has the layout. */
#ifndef H5Q_TOOLKIT_RECOVER_SYMBOL_NODE_H
#define H5Q_TOOLKIT_RECOVER_SYMBOL_NODE_H

#include "core/format/symbol_table.h"

typedef struct {
    uint64_t name_offset, address;
    unsigned cache_type;
    uint64_t tree, heap;    /* if it caches a group */
    uint64_t target_offset; /* if it caches a soft link */
} symbol;

/* Replace the contents of `symbols` with the node's entries, up to the first that is plainly damaged. False
 * if there is such a one. */
bool read_symbol_node(const h5q_address_space *space, uint64_t address, h5q_vector *symbols);

#endif
