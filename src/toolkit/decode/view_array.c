/* From a view's recipe to the derived arrays that have its values. */
#include "core/model/derived_object.h"
#include "toolkit/decode/convention.h"
#include "toolkit/decode/sparse.h"

/* Each step reads the buffer that the one before it wrote. */
static const void *run_steps(const void *context, const void *elements, size_t count, uint8_t *missing,
                             h5q_buffer buffers[2], h5q_error *err) {
    const view_recipe *recipe = context;
    for (size_t i = 0; i < recipe->step_count; i++) {
        const view_step *step = &recipe->steps[i];
        void *out = h5q_buffer_reserve(&buffers[i % 2], h5q_mul(count, step->to->size), err);
        if (!out || !step->run(step, elements, out, missing, count, err)) return NULL;
        elements = out;
    }
    return elements;
}

h5q_derivation h5q_view_steps(const data_view *view) {
    return (h5q_derivation){.context = view->recipe,
                            .name = view->path,
                            .mask = h5q_array_of(view->recipe->mask),
                            .may_be_missing = view->may_be_missing,
                            .decode = view->recipe->step_count ? run_steps : NULL};
}

/* The view's elements in the places of the input's. */
static const h5q_object *decode_array(data_view *view, const h5q_object *input, h5q_error *err) {
    if (!input) return NULL;
    const h5q_info *info = h5q_describe(input);
    if (!view->recipe->step_count && !view->recipe->mask && view->type == info->type) return input;
    h5q_derived_form form = {.model = view->source,
                             .type = view->type,
                             .shape = *info->shape,
                             .source = view->source,
                             .derivation = h5q_view_steps(view)};
    form.derivation.input = h5q_array_of(input);
    return h5q_view_keep(view, h5q_derive_object(&form, err), err);
}

bool h5q_derive_arrays(data_view *view, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    if (view->kind != VIEW_ARRAY || (view->array && recipe->steps_in_array == recipe->step_count))
        return true;
    recipe->steps_in_array = recipe->step_count;
    const h5q_object *arranged = recipe->stored;
    if (recipe->arrange) {
        h5q_derived_form form = {.model = recipe->stored,
                                 .type = recipe->arranged_type,
                                 .shape = view->shape,
                                 .derivation = {.context = view, .arrange = recipe->arrange}};
        arranged = h5q_view_keep(view, h5q_derive_object(&form, err), err);
    }
    view->array = decode_array(view, arranged, err);

    bool is_only_padded = recipe->padding && recipe->text_axis == NO_AXIS && !recipe->turn.period;
    bool has_entries = recipe->sparse && recipe->sparse->data;
    if (view->is_transposed || is_only_padded || has_entries)
        view->in_stored_order = decode_array(view, recipe->stored, err);
    return h5q_ok(err);
}
