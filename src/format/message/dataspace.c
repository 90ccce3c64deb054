#include "format/message/dataspace.h"

enum { HAS_MAXIMUM = 0x01, NULL_SPACE = 2 };

bool h5q_decode_dataspace(h5q_cursor *c, h5q_arena *arena, h5q_shape *shape) {
    unsigned version = h5q_version_byte(c, 1, 2), rank = h5q_u8(c), flags = h5q_u8(c), kind = h5q_u8(c);
    if (version == 1)
        h5q_skip(c, 4);
    else
        h5q_need(c, kind == 1 || (kind <= NULL_SPACE && rank == 0), "bad kind for its rank");
    if (!h5q_need(c, rank <= H5Q_MAX_RANK, "the rank exceeds 32")) return false;
    uint64_t *dims = h5q_arena_alloc(arena, 2 * sizeof *dims * rank, c->err);
    if (!dims) return false;
    uint64_t *max_dims = dims + rank;
    for (unsigned d = 0; d < rank; d++) dims[d] = h5q_length(c);
    for (unsigned d = 0; d < rank; d++) {
        max_dims[d] = flags & HAS_MAXIMUM ? h5q_uint_or_none(c, c->length_size) : dims[d];
        h5q_need(c, dims[d] <= max_dims[d], "a dimension exceeds its maximum");
    }
    *shape = (h5q_shape){
        .is_null = version == 2 && kind == NULL_SPACE, .rank = rank, .dims = dims, .max_dims = max_dims};
    shape->elements = shape->is_null ? 0 : h5q_product(dims, rank);
    return h5q_need(c, shape->elements < UINT64_MAX, "the number of elements exceeds 64 bits");
}
