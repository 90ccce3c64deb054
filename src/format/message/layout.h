/* The data layout message (specification IV.A.2.i): where a dataset's values are. */
#ifndef H5Q_FORMAT_MESSAGE_LAYOUT_H
#define H5Q_FORMAT_MESSAGE_LAYOUT_H

#include "base/arena.h"
#include "base/cursor.h"

typedef enum {
    H5Q_INDEX_BTREE1,
    H5Q_INDEX_SINGLE,
    H5Q_INDEX_IMPLICIT,
    H5Q_INDEX_FIXED_ARRAY,
    H5Q_INDEX_EXTENSIBLE_ARRAY,
    H5Q_INDEX_BTREE2
} h5q_index_kind;

typedef struct {
    h5q_layout kind;
    uint64_t address;       /* of the values, the chunk index or the heap collection of the mappings */
    uint64_t size;          /* of compact or contiguous values, or of a single filtered chunk */
    bool has_size;          /* the message gives `size` */
    const uint8_t *compact; /* the values themselves */
    uint32_t heap_index;    /* of the mappings */

    unsigned rank;
    const uint64_t *chunk_dims; /* `rank` of them, then the element size */
    h5q_index_kind index;
    bool edges_unfiltered;
    uint32_t single_mask;
} h5q_layout_message;

bool h5q_decode_layout(h5q_cursor *c, h5q_arena *arena, h5q_layout_message *layout);

#endif
