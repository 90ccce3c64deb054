/* Only a step can flag a value as missing, so each arranged element ends with a byte that says so. */
#include "toolkit/decode/held.h"

#include "core/select/ordinal.h"

typedef struct {
    element_fn *give;
    const void *state;
} computation;

static bool arrange_computed(const void *context, const h5q_block *block, h5q_error *err) {
    (void)err;
    const data_view *view = context;
    const computation *c = view->recipe->arrange_state;
    size_t size = view->recipe->arranged_type->size;
    memset(block->values, 0, block->count * size);
    uint64_t counts[H5Q_MAX_RANK], position[H5Q_MAX_RANK] = {0};
    for (unsigned d = 0; d < block->rank; d++) counts[d] = block->ranges[d].count;
    for (size_t done = 0; done < block->count; done++, h5q_next_position(position, counts, block->rank)) {
        uint64_t index = 0;
        int64_t target = block->origin;
        for (unsigned d = block->rank; d--;) {
            const h5q_range *range = &block->ranges[d];
            index =
                index * view->shape.dims[d] +
                (block->lists[d] ? block->lists[d][position[d]] : range->start + position[d] * range->stride);
            target += (int64_t)position[d] * block->steps[d];
        }
        uint8_t *out = block->values + (size_t)target * size;
        out[size - 1] = !c->give(c->state, view->recipe->first_computed + index, out);
    }
    return true;
}

static bool run_flag_step(const view_step *step, const void *in, void *out, uint8_t *missing, size_t count,
                          h5q_error *err) {
    (void)err;
    size_t size = step->to->size;
    const uint8_t *element = in;
    for (size_t i = 0; i < count; i++, element += size + 1) {
        memcpy((uint8_t *)out + i * size, element, size);
        missing[i] |= element[size];
    }
    return true;
}

bool h5q_view_computed(data_view *view, const h5q_type *type, element_fn *give, const void *state,
                       bool may_be_missing, h5q_error *err) {
    view_recipe *recipe = view->recipe;
    computation *c = h5q_view_allocate(view, 1, sizeof *c, err);
    view->type = recipe->arranged_type = h5q_new_text_type(view, type->size + 1, err);
    if (!c || !view->type) return false;
    *c = (computation){give, state};
    view->kind = VIEW_ARRAY;
    view->member_count = 0;
    view->may_be_missing = may_be_missing;
    recipe->arrange = arrange_computed;
    recipe->arrange_state = c;
    h5q_view_add_step(view, (view_step){.run = run_flag_step, .to = type});
    return true;
}

static bool give_text(const void *state, uint64_t index, uint8_t *out) {
    const h5q_text *text = (const h5q_text *)state + index;
    if (text->bytes) memcpy(out, text->bytes, text->length);
    return text->bytes != NULL;
}

bool h5q_view_held_texts(data_view *view, held_texts texts, h5q_error *err) {
    size_t longest = 1;
    bool has_gap = false;
    for (size_t i = 0; i < texts.count; i++) {
        longest = h5q_max(longest, texts.items[i].length);
        has_gap |= !texts.items[i].bytes;
    }
    const h5q_type *type = h5q_new_text_type(view, longest, err);
    return type && h5q_view_computed(view, type, give_text, texts.items, has_gap, err);
}
