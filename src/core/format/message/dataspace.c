#include "core/format/message/dataspace.h"

#include "core/format/message/expect.h"

bool h5q_decode_dataspace(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena, h5q_shape *shape) {
    unsigned version = h5q_version_byte(c, 1, H5Q_NEWEST_DATASPACE), rank = h5q_u8(c), flags = h5q_u8(c);
    unsigned space_class = H5Q_SIMPLE_DATASPACE;
    if (version == 1)
        h5q_skip(c, H5Q_DATASPACE_1_RESERVED);
    else
        space_class = h5q_u8(c);
    h5q_need(c, space_class == H5Q_SIMPLE_DATASPACE || (space_class <= H5Q_NULL_DATASPACE && rank == 0),
             "bad kind for its rank");
    if (!h5q_need(c, rank <= H5Q_MAX_RANK, "the rank exceeds 32")) return false;

    uint64_t *dims = h5q_arena_alloc(arena, 2 * sizeof *dims * rank, c->err);
    if (!dims) return false;
    uint64_t *max_dims = dims + rank;
    for (unsigned d = 0; d < rank; d++) dims[d] = h5q_length(c);
    for (unsigned d = 0; d < rank; d++) {
        max_dims[d] = flags & H5Q_DATASPACE_HAS_MAXIMUM ? h5q_uint_or_none(c, c->length_size) : dims[d];
        h5q_need(c, dims[d] <= max_dims[d], "a dimension exceeds its maximum");
    }
    if (flags & ~(unsigned)H5Q_DATASPACE_HAS_MAXIMUM) h5q_warn_of(space, c, "unknown flags are ignored");

    *shape = (h5q_shape){
        .is_null = space_class == H5Q_NULL_DATASPACE, .rank = rank, .dims = dims, .max_dims = max_dims};
    shape->elements = shape->is_null ? 0 : h5q_product(dims, rank);
    return h5q_need(c, shape->elements < UINT64_MAX, "the number of elements exceeds 64 bits");
}
