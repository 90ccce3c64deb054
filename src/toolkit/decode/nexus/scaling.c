/* NeXus's scaled values: (stored + NAME_offset) * NAME_scaling_factor. Each of the two fields is one number
 * or, like a detector's gain map, an array with the last dimensions of the values. */
#include "toolkit/decode/nexus/scaling.h"

#include "core/base/checked.h"
#include "core/type/number.h"
#include "toolkit/decode/cf/packing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double number;
    const h5q_object *array; /* or NULL, and then `number` is for every element */
} operand;

typedef struct {
    operand offset, factor;

    /* If either is an array: the steps that come before scaling, such as those of CF's markers. */
    h5q_derivation earlier_steps;
    const h5q_type *unscaled_type;
} scaling;

static bool run_scaling_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                             h5q_error *err) {
    (void)missing, (void)err;
    const scaling *s = step->state;
    double *values = out;
    h5q_convert(step->from, in, step->from->size, count, H5Q_FLOAT64, values, NULL);
    for (size_t i = 0; i < count; i++) values[i] = (values[i] + s->offset.number) * s->factor.number;
    return true;
}

/* ---- Scaling by arrays ---- */

/* Read what the block selects along an array's dimensions, which are the block's last, and count it. Release
 * the result with free(). */
static void *read_block(const h5q_object *array, const h5q_block *block, h5q_native as, size_t *count,
                        h5q_error *err) {
    const h5q_info *info = h5q_describe(array);
    h5q_axis axes[H5Q_MAX_RANK];
    *count = 1;
    for (unsigned own = 0, d = block->rank - info->shape->rank; d < block->rank; own++, d++) {
        axes[own] = (h5q_axis){
            .range = block->ranges[d], .indices = block->lists[d], .index_count = block->ranges[d].count};
        *count *= block->ranges[d].count;
    }
    size_t size = *count * (as == H5Q_RAW ? info->type : h5q_native_type(as))->size;
    h5q_selection selection = {.size = sizeof selection, .axes = axes};
    h5q_destination to = {.size = sizeof to, .buffer = h5q_alloc(size, err), .buffer_size = size, .as = as};
    if (to.buffer && h5q_read_into(array, &selection, &to, err) == H5Q_OK) return to.buffer;
    free(to.buffer);
    return NULL;
}

/* The block's values in row-major order, with NaN for those that are missing. */
static bool read_unscaled(const data_view *view, const scaling *s, const h5q_block *block, double *values,
                          h5q_error *err) {
    size_t count;
    void *stored = read_block(view->recipe->stored, block, H5Q_RAW, &count, err);
    uint8_t *missing = stored ? h5q_alloc_zeroed(count, 1, err) : NULL;
    h5q_buffer buffers[2] = {0};
    const void *elements = missing ? stored : NULL;
    if (elements && s->earlier_steps.decode)
        elements = s->earlier_steps.decode(s->earlier_steps.context, elements, count, missing, buffers, err);
    if (elements)
        h5q_convert(s->unscaled_type, elements, s->unscaled_type->size, count, H5Q_FLOAT64, values, NULL);
    for (size_t i = 0; elements && i < count; i++)
        if (missing[i]) values[i] = NAN;
    h5q_buffer_free(&buffers[0]);
    h5q_buffer_free(&buffers[1]);
    free(missing);
    free(stored);
    return h5q_ok(err);
}

static bool apply_operand(const operand *o, bool multiplies, const h5q_block *block, double *values,
                          h5q_error *err) {
    size_t period = 1;
    double *read = o->array ? read_block(o->array, block, H5Q_FLOAT64, &period, err) : NULL;
    if (o->array && !read) return false;
    const double *numbers = read ? read : &o->number;
    for (double *run = values; run < values + block->count; run += period)
        for (size_t i = 0; i < period; i++) run[i] = multiplies ? run[i] * numbers[i] : run[i] + numbers[i];
    free(read);
    return true;
}

static bool arrange_scaled(const void *context, const h5q_block *block, h5q_error *err) {
    const data_view *view = context;
    const scaling *s = view->recipe->arrange_state;
    double *values = h5q_alloc(block->count * sizeof *values, err);
    bool is_scaled = values && read_unscaled(view, s, block, values, err) &&
                     apply_operand(&s->offset, false, block, values, err) &&
                     apply_operand(&s->factor, true, block, values, err);
    uint64_t position[H5Q_MAX_RANK] = {0};
    int64_t target = block->origin;
    for (size_t i = 0; is_scaled && i < block->count; i++) {
        memcpy(block->values + (size_t)target * sizeof *values, &values[i], sizeof *values);
        for (unsigned d = block->rank; d--;) {
            target += block->steps[d];
            if (++position[d] < block->ranges[d].count) break;
            target -= (int64_t)position[d] * block->steps[d];
            position[d] = 0;
        }
    }
    free(values);
    return is_scaled;
}

/* A step does not know where its elements lie, so this is an arrangement, and it takes over the earlier
 * steps. */
static bool scale_by_arrays(data_view *view, scaling *s, h5q_error *err) {
    view_recipe *earlier = h5q_view_allocate(view, 1, sizeof *earlier, err);
    if (!earlier) return false;
    memcpy(earlier->steps, view->recipe->steps, sizeof earlier->steps);
    earlier->step_count = view->recipe->step_count;
    s->earlier_steps = h5q_view_steps(&(data_view){.recipe = earlier});
    s->unscaled_type = view->type;

    view->recipe->step_count = 0;
    view->recipe->arrange = arrange_scaled;
    view->recipe->arrange_state = s;
    view->type = view->recipe->arranged_type = h5q_native_type(H5Q_FLOAT64);
    if (view->may_be_missing) h5q_cf_flag_nans(view);
    return true;
}

/* ---- The fields ---- */

static bool has_last_dimensions(const h5q_shape *field, const h5q_shape *values) {
    return field->rank && field->rank <= values->rank &&
           memcmp(field->dims, values->dims + values->rank - field->rank,
                  field->rank * sizeof *field->dims) == 0;
}

/* The field NAME_`what`, if there is one. For the signal, older files have `what` alone. */
static bool read_operand(data_view *view, const h5q_object *group, const char *what, bool is_signal,
                         operand *o, h5q_error *err) {
    const char *name = h5q_view_format(view, err, "%s_%s", h5q_view_name(view), what);
    bool is_bare = name && is_signal && !h5q_link_resolves(group, name);
    if (is_bare) name = what;
    const h5q_object *field = name ? h5q_view_keep(view, h5q_open_relative(group, name, NULL), err) : NULL;
    if (!field) return h5q_ok(err);
    const h5q_info *info = h5q_describe(field);
    bool is_single = info->kind == H5Q_DATASET && info->shape->elements == 1;
    bool is_map = info->kind == H5Q_DATASET && !is_single && h5q_is_number(info->type) &&
                  !view->recipe->arrange && has_last_dimensions(info->shape, &view->shape);
    /* A list that is called "offset" is more likely the positions of a motor. */
    if (is_bare && !is_single && (!is_map || strcmp(what, "offset") == 0)) return true;
    if (is_map) o->array = field;
    bool is_number =
        is_single && h5q_read(field, NULL, H5Q_FLOAT64, &o->number, sizeof o->number, NULL) == H5Q_OK;
    return is_map || (is_number && isfinite(o->number)) ||
           malformed(
               err,
               "the NeXus field %s is not one finite number, nor an array with the last dimensions of %s",
               name, h5q_view_name(view));
}

bool h5q_add_nexus_scaling(data_view *view, const h5q_object *group, bool is_signal, h5q_error *err) {
    if (view->type->type_class != H5Q_INTEGER && view->type->type_class != H5Q_FLOAT) return true;
    scaling *s = h5q_view_allocate(view, 1, sizeof *s, err);
    if (!s) return false;
    *s = (scaling){.offset.number = 0, .factor.number = 1};
    if (!read_operand(view, group, "offset", is_signal, &s->offset, err) ||
        !read_operand(view, group, "scaling_factor", is_signal, &s->factor, err))
        return false;
    bool has_array = s->offset.array || s->factor.array;
    if (!has_array && s->offset.number == 0 && s->factor.number == 1) return true;
    view->change = "is scaled";
    if (has_array) return scale_by_arrays(view, s, err);
    h5q_view_add_step(view,
                      (view_step){.run = run_scaling_step, .state = s, .to = h5q_native_type(H5Q_FLOAT64)});
    return true;
}
