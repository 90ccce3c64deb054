/* The data layout message (specification IV.A.2.i): where a dataset's values are. O and L are the sizes of
 * offsets and lengths. The dimensions of a chunk are followed by one more, the size of an element.
 *
 * Versions 1 and 2:
 *     1  version
 *     1  number of dimensions
 *     1  class
 *     5  reserved
 *     O  address of the values or the chunk index, unless compact
 *        dimensions of 4 bytes
 *     4  if compact: a size, then the values
 *
 * Versions 3 to 5 have a byte of version and a byte of class, and then:
 *     compact        2 size, the values
 *     contiguous     O address, L size
 *     chunked, 3     1 number of dimensions, O address of the index, dimensions of 4 bytes
 *     chunked, 4-5   1 flags, 1 number of dimensions, 1 their width, the dimensions, 1 kind of index,
 *                    its parameters, O its address
 *     virtual, 4-5   O address of a global heap collection, 4 index of the mappings in it
 *
 * The parameters of a single filtered chunk are L its size and 4 its mask of skipped filters. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_LAYOUT_H
#define H5Q_CORE_FORMAT_MESSAGE_LAYOUT_H

#include "core/base/arena.h"
#include "core/base/cursor.h"

enum {
    H5Q_NEWEST_LAYOUT = 5,
    H5Q_LAYOUT_1_RESERVED = 5,
    H5Q_OLD_DIMENSION_WIDTH = 4, /* up to version 3 */
    H5Q_FIXED_ARRAY_PARAMETERS = 1,
    H5Q_EXTENSIBLE_ARRAY_PARAMETERS = 5,
    H5Q_BTREE2_PARAMETERS = 6
};
enum { H5Q_LAYOUT_EDGES_UNFILTERED = 0x01, H5Q_LAYOUT_SINGLE_IS_FILTERED = 0x02, H5Q_LAYOUT_FLAGS = 0x03 };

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
