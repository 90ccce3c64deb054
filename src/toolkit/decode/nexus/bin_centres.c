/* The view of the edges of bins as the bins' centres, which fit the dimension that they label. */
#include "toolkit/decode/convention.h"

#include "core/type/number.h"

#include <stdlib.h>

static bool arrange_centres(const void *context, const h5q_block *block, h5q_error *err) {
    const data_view *view = context;
    size_t count = block->count;
    const h5q_range *range = &block->ranges[0];
    uint64_t *indices = h5q_alloc(2 * count * sizeof *indices, err); /* of the lower edges, then the upper */
    double *both = h5q_alloc(2 * count * sizeof *both, err);
    for (size_t i = 0; indices && i < count; i++) {
        indices[i] = block->lists[0] ? block->lists[0][i] : range->start + i * range->stride;
        indices[count + i] = indices[i] + 1;
    }
    h5q_selection edges = {.size = sizeof edges,
                           .axes = &(h5q_axis){.indices = indices, .index_count = 2 * count}};
    h5q_destination to = {
        .size = sizeof to, .buffer = both, .buffer_size = 2 * count * sizeof *both, .as = H5Q_FLOAT64};
    bool is_read = indices && both && h5q_read_into(view->recipe->stored, &edges, &to, err) == H5Q_OK;
    double *centres = (void *)block->values;
    for (size_t i = 0; is_read && i < count; i++)
        centres[block->origin + (int64_t)i * block->steps[0]] = both[i] / 2 + both[count + i] / 2;
    free(indices);
    free(both);
    return is_read;
}

bool h5q_view_as_bin_centres(data_view *view, h5q_error *err) {
    if (view->kind != VIEW_ARRAY || view->shape.rank != 1 || !view->shape.elements ||
        !h5q_is_number(view->type))
        return malformed(err, "is not a list of numbers, as the edges of bins are");
    view->recipe->arrange = arrange_centres;
    view->type = view->recipe->arranged_type = h5q_native_type(H5Q_FLOAT64);
    return h5q_view_set_shape(view, &(uint64_t){view->shape.elements - 1}, 1, err);
}
