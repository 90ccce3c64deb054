#include "toolkit/decode/turn.h"

#include "core/type/number.h"
#include "toolkit/decode/convention.h"

#include <math.h>

enum { FULL_CIRCLE = 360 };

bool h5q_turn_view(data_view *view, const grid_turn *turn, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    bool is_plain = view->kind == VIEW_ARRAY && !recipe->mask && !view->is_transposed &&
                    (!recipe->arrange || recipe->arrange == h5q_rearrange);
    if (!is_plain ||
        h5q_describe(recipe->stored)->shape->dims[recipe->stored_axes[turn->dimension]] < turn->period)
        return malformed(err, "this array cannot be read across the edge of its grid; take each side apart");
    recipe->turn = *turn;
    recipe->arrange = h5q_rearrange;
    view->array = view->in_stored_order = NULL;
    return h5q_derive_arrays(view, err);
}

static bool run_shift_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                           h5q_error *err) {
    (void)missing, (void)err;
    static const double rounding = 1e-9; /* of the sum that gave `west` */
    const grid_turn *turn = step->state;
    for (size_t i = 0; i < count; i++) {
        double degrees;
        h5q_convert(step->from, (const uint8_t *)in + i * step->from->size, step->from->size, 1, H5Q_FLOAT64,
                    &degrees, NULL);
        degrees -= FULL_CIRCLE * floor((degrees - turn->west + rounding) / FULL_CIRCLE);
        h5q_convert(h5q_native_type(H5Q_FLOAT64), &degrees, sizeof degrees, 1, step->to->native,
                    (uint8_t *)out + i * step->to->size, NULL);
    }
    return true;
}

bool h5q_turn_coordinate(const data_view *view, const view_coordinate *coordinate, data_view *labels,
                         h5q_error *err) {
    grid_turn turn = view->recipe->turn;
    unsigned own = 0;
    while (own < coordinate->rank && coordinate->axes[own] != turn.dimension) own++;
    if (!turn.period || own == coordinate->rank) return true;
    turn.dimension = own;
    if (coordinate == turn.longitude) {
        h5q_native native = labels->type->type_class == H5Q_INTEGER ? H5Q_INT64 : labels->type->native;
        h5q_view_add_step(labels, (view_step){.run = run_shift_step,
                                              .state = &labels->recipe->turn,
                                              .to = h5q_native_type(native)});
    }
    return h5q_turn_view(labels, &turn, err);
}
