#include "core/select/selection.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

h5q_hyperslab_dim h5q_dim_of(h5q_range range) {
    uint64_t length = h5q_mul(range.count, range.block);
    if (range.count <= 1 || range.stride == range.block || length == 0)
        return h5q_dense_dim(range.start, length);
    return (h5q_hyperslab_dim){range.start, range.stride, range.block, length};
}

uint64_t h5q_dim_end(const h5q_hyperslab_dim *dim) {
    return dim->length ? h5q_add(h5q_coordinate_at(dim, dim->length - 1), 1) : 0;
}

uint64_t h5q_positions_below(const h5q_hyperslab_dim *dim, uint64_t coordinate) {
    if (coordinate <= dim->start) return 0;
    uint64_t distance = coordinate - dim->start;
    return h5q_min(dim->length,
                   distance / dim->stride * dim->block + h5q_min(distance % dim->stride, dim->block));
}

static bool check_coordinate(const h5q_shape *shape, unsigned d, uint64_t coordinate, h5q_error *err) {
    return coordinate < shape->dims[d] ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "the selection reaches index %" PRIu64 " of dimension %u, whose size is %" PRIu64,
                    coordinate, d, shape->dims[d]);
}

static bool select_axis(const h5q_shape *shape, unsigned d, const h5q_axis *axis, h5q_selected_dim *dim,
                        h5q_error *err) {
    if (axis->indices) {
        *dim = (h5q_selected_dim){.hyperslab = h5q_dense_dim(0, axis->index_count), .list = axis->indices};
        for (size_t i = 0; i < axis->index_count; i++) {
            if (!check_coordinate(shape, d, axis->indices[i], err)) return false;
            dim->is_unsorted |= i && axis->indices[i] < axis->indices[i - 1];
        }
        return true;
    }
    if (axis->range.count > 1 && axis->range.stride < axis->range.block)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the selected blocks overlap in dimension %u: the stride is less than the block", d);
    *dim = (h5q_selected_dim){.hyperslab = h5q_dim_of(axis->range), .is_reversed = axis->reversed};
    return !dim->hyperslab.length || check_coordinate(shape, d, h5q_dim_end(&dim->hyperslab) - 1, err);
}

static bool select_points(const h5q_shape *shape, const h5q_selection *given,
                          h5q_checked_selection *selection, h5q_error *err) {
    if (given->axes)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "a selection has both axes and points");
    if (!given->points) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the selection's points are NULL");
    if (shape->is_null && given->point_count)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "a null dataspace has no points");
    for (size_t i = 0; i < given->point_count; i++)
        for (unsigned d = 0; d < shape->rank; d++)
            if (!check_coordinate(shape, d, given->points[i * shape->rank + d], err)) return false;
    h5q_hyperslab_dim all = h5q_dense_dim(0, given->point_count);
    h5q_select_hyperslab(&all, 1, selection);
    selection->array_rank = shape->rank;
    selection->points = given->points;
    return true;
}

bool h5q_select(const h5q_shape *shape, const h5q_selection *given, h5q_checked_selection *selection,
                h5q_error *err) {
    if (given && (given->points || given->point_count)) return select_points(shape, given, selection, err);
    selection->rank = selection->array_rank = shape->rank;
    selection->elements = !shape->is_null;
    selection->is_everything = true;
    selection->points = NULL;
    for (unsigned d = 0; d < shape->rank; d++) {
        h5q_selected_dim *dim = &selection->dims[d];
        *dim = (h5q_selected_dim){.hyperslab = h5q_dense_dim(0, shape->dims[d])};
        if (given && given->axes && !select_axis(shape, d, &given->axes[d], dim, err)) return false;
        selection->shape[d] = dim->hyperslab.length;
        selection->elements = h5q_mul(selection->elements, selection->shape[d]);
        selection->is_everything &= !dim->list && !dim->is_reversed && selection->shape[d] == shape->dims[d];
    }
    return selection->elements < UINT64_MAX || selection->is_everything ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the number of selected elements exceeds 64 bits");
}

void h5q_select_hyperslab(const h5q_hyperslab_dim *dims, unsigned rank, h5q_checked_selection *selection) {
    selection->rank = selection->array_rank = rank;
    selection->elements = 1;
    selection->is_everything = false;
    selection->points = NULL;
    for (unsigned d = 0; d < rank; d++) {
        selection->dims[d] = (h5q_selected_dim){.hyperslab = dims[d]};
        selection->shape[d] = dims[d].length;
        selection->elements *= dims[d].length;
    }
}

void h5q_coordinates_of(const h5q_checked_selection *selection, uint64_t ordinal, uint64_t *coordinates) {
    assert(ordinal < selection->elements);
    if (selection->points) {
        memcpy(coordinates, selection->points + ordinal * selection->array_rank,
               selection->array_rank * sizeof *coordinates);
        return;
    }
    h5q_coordinates_in(selection->shape, selection->rank, ordinal, coordinates);
    for (unsigned d = 0; d < selection->rank; d++) {
        const h5q_selected_dim *dim = &selection->dims[d];
        uint64_t position = dim->is_reversed ? selection->shape[d] - 1 - coordinates[d] : coordinates[d];
        coordinates[d] = dim->list ? dim->list[position] : h5q_coordinate_at(&dim->hyperslab, position);
    }
}

void h5q_box_at(const uint64_t *shape, unsigned rank, uint64_t ordinal, uint64_t most, h5q_box *box) {
    assert(most > 0);
    box->rank = rank;
    box->ordinal = ordinal;
    box->elements = 1;
    h5q_coordinates_in(shape, rank, ordinal, box->first);
    bool inner_is_whole = true;
    for (unsigned d = rank; d--;) {
        box->length[d] = inner_is_whole ? h5q_min(shape[d] - box->first[d], most / box->elements) : 1;
        box->elements *= box->length[d];
        inner_is_whole = inner_is_whole && box->length[d] == shape[d];
    }
}

void h5q_box_within(const h5q_checked_selection *selection, const h5q_box *outer, uint64_t ordinal,
                    uint64_t most, h5q_box *box) {
    h5q_box_at(outer->length, selection->rank, ordinal, most, box);
    for (unsigned d = 0; d < selection->rank; d++) box->first[d] += outer->first[d];
    box->ordinal = h5q_ordinal_in(selection->shape, selection->rank, box->first);
}
