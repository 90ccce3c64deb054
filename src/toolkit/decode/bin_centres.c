/* The view of the edges of bins as the bins' centres, which fit the dimension that they label. */
#include "toolkit/decode/convention.h"

#include "core/type/number.h"

#include <stdlib.h>

static bool arrange_centres(const data_view *view, const view_block *block, h5q_error *err) {
    const h5q_object *edges = view->recipe->stored;
    size_t count = block->count, size = count * sizeof(double);
    h5q_range lower = block->ranges[0], upper = lower;
    upper.start++;
    double *both = h5q_alloc(2 * size, err);
    bool is_read = both && h5q_read(edges, &lower, H5Q_FLOAT64, both, size, err) == H5Q_OK &&
                   h5q_read(edges, &upper, H5Q_FLOAT64, both + count, size, err) == H5Q_OK;
    double *centres = (void *)block->values;
    for (size_t i = 0; is_read && i < count; i++)
        centres[block->origin + (int64_t)i * block->steps[0]] = both[i] / 2 + both[count + i] / 2;
    free(both);
    return is_read;
}

bool view_as_bin_centres(data_view *view, h5q_error *err) {
    if (view->kind != VIEW_ARRAY || view->shape.rank != 1 || !view->shape.elements ||
        !h5q_is_number(view->type))
        return malformed(err, "is not a list of numbers, as the edges of bins are");
    view->recipe->arrange = arrange_centres;
    view->type = view->recipe->arranged_type = h5q_native_type(H5Q_FLOAT64);
    return set_shape(view, &(uint64_t){view->shape.elements - 1}, 1, err);
}
