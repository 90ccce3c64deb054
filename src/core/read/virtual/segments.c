#include "core/read/virtual/segments.h"

typedef struct {
    const h5q_region *region;
    h5q_arena *arena;
    h5q_segments *out;
    h5q_hyperslab_dim dims[H5Q_MAX_RANK];
    h5q_error *err;
} splitter;

static bool add_segment(splitter *s) {
    uint64_t elements = 1;
    for (unsigned d = 0; d < s->out->rank; d++) elements = h5q_mul(elements, s->dims[d].length);
    if (elements == 0) return true;
    const void *dims = h5q_arena_copy(s->arena, s->dims, s->out->rank * sizeof *s->dims, s->err);
    h5q_segment *segment = dims ? h5q_vector_push(&s->out->list, sizeof *segment, s->err) : NULL;
    if (!segment) return false;
    *segment = (h5q_segment){s->out->elements, elements, dims};
    s->out->elements = h5q_add(s->out->elements, elements);
    return s->out->elements < UINT64_MAX ||
           h5q_fail(s->err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "a selection exceeds 64 bits");
}

static h5q_hyperslab_dim block_dim(const h5q_region *region, size_t block, unsigned d) {
    const uint64_t *first = region->coordinates + 2 * block * region->rank;
    return h5q_dense_dim(first[d], first[region->rank + d] - first[d] + 1);
}

static bool split_blocks(splitter *s, size_t first, size_t end, unsigned d);

/* Blocks that share their rows in dimension `d` take turns, row by row. */
static bool split_side_by_side(splitter *s, size_t first, size_t end, unsigned d) {
    if (end - first == 1) {
        for (; d < s->region->rank; d++) s->dims[d] = block_dim(s->region, first, d);
        return add_segment(s);
    }
    if (d + 1 == s->region->rank)
        return h5q_fail(s->err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "a selection repeats a block");
    h5q_hyperslab_dim rows = block_dim(s->region, first, d);
    for (uint64_t row = 0; row < rows.length; row++) {
        s->dims[d] = h5q_dense_dim(rows.start + row, 1);
        if (!split_blocks(s, first, end, d + 1)) return false;
    }
    return true;
}

/* libhdf5 stores blocks sorted, and cut so that two have either the same rows or none in common. */
static bool split_blocks(splitter *s, size_t first, size_t end, unsigned d) {
    for (size_t next; first < end; first = next) {
        h5q_hyperslab_dim rows = block_dim(s->region, first, d);
        for (next = first + 1; next < end; next++) {
            h5q_hyperslab_dim other = block_dim(s->region, next, d);
            if (other.start >= h5q_dim_end(&rows)) break;
            if (other.start != rows.start || other.length != rows.length)
                return h5q_fail(s->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                                "the blocks of a selection are not in row-major order");
        }
        if (!split_side_by_side(s, first, next, d)) return false;
    }
    return true;
}

bool h5q_split_region(const h5q_resolved_mapping *resolved, const h5q_region *region, const h5q_shape *shape,
                      h5q_arena *arena, h5q_segments *out, h5q_error *err) {
    out->rank = shape->rank;
    if (region->kind == H5Q_REGION_NONE || shape->is_null) return true;
    if (region->kind != H5Q_REGION_ALL && region->rank != shape->rank)
        return h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "it has rank %u, but its mapping has rank %u",
                        shape->rank, region->rank);
    splitter s = {.region = region, .arena = arena, .out = out, .err = err};
    if (region->kind == H5Q_REGION_BLOCKS) return split_blocks(&s, 0, region->count, 0);
    for (unsigned d = 0; d < shape->rank; d++)
        s.dims[d] = region->kind == H5Q_REGION_ALL ? h5q_dense_dim(0, shape->dims[d])
                                                   : h5q_mapping_dim(resolved, region, d);
    return add_segment(&s);
}
