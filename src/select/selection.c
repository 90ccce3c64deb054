#include "select/selection.h"

#include <inttypes.h>

h5q_hyperslab_dim h5q_dim_of(h5q_range range) {
    uint64_t length = h5q_mul(range.count, range.block);
    if (range.count <= 1 || range.stride == range.block || length == 0)
        return h5q_dense_dim(range.start, length);
    return (h5q_hyperslab_dim){range.start, range.stride, range.block, length};
}

uint64_t h5q_dim_end(const h5q_hyperslab_dim *t) {
    return t->length ? h5q_add(h5q_coordinate_at(t, t->length - 1), 1) : 0;
}

uint64_t h5q_positions_below(const h5q_hyperslab_dim *t, uint64_t coordinate) {
    if (coordinate <= t->start) return 0;
    uint64_t distance = coordinate - t->start;
    return h5q_min(t->length, distance / t->stride * t->block + h5q_min(distance % t->stride, t->block));
}

static bool check_range(h5q_range range, unsigned dimension, uint64_t extent, h5q_error *err) {
    if (range.count > 1 && range.stride < range.block)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the selected blocks overlap in dimension %u: the stride is less than the block",
                        dimension);
    h5q_hyperslab_dim track = h5q_dim_of(range);
    return h5q_dim_end(&track) <= extent ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "the selection reaches index %" PRIu64 " of dimension %u, whose size is %" PRIu64,
                    h5q_dim_end(&track) - 1, dimension, extent);
}

bool h5q_select(const h5q_shape *shape, const h5q_range *ranges, h5q_checked_selection *selection,
                h5q_error *err) {
    selection->rank = shape->rank;
    selection->elements = !shape->is_null;
    for (unsigned d = 0; d < shape->rank; d++) {
        if (ranges && !check_range(ranges[d], d, shape->dims[d], err)) return false;
        selection->tracks[d] = ranges ? h5q_dim_of(ranges[d]) : h5q_dense_dim(0, shape->dims[d]);
        selection->elements *= selection->tracks[d].length;
    }
    return true;
}

void h5q_coordinates_of(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t *coordinates) {
    for (unsigned d = selection->rank; d--; ordinal /= selection->tracks[d].length)
        coordinates[d] = h5q_coordinate_at(&selection->tracks[d], ordinal % selection->tracks[d].length);
}

void h5q_box_at(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t most, h5q_box *box) {
    box->ordinal = ordinal;
    box->elements = 1;
    bool inner_is_whole = true;
    for (unsigned d = selection->rank; d--; ordinal /= selection->tracks[d].length) {
        uint64_t length = selection->tracks[d].length;
        box->first[d] = ordinal % length;
        box->length[d] = inner_is_whole ? h5q_min(length - box->first[d], most / box->elements) : 1;
        box->elements *= box->length[d];
        inner_is_whole = inner_is_whole && box->length[d] == length;
    }
}
