/* Following the variable-length values and references of one element. */
#include "core/verify/verify.h"

#include "core/model/vlen_walk.h"

#include <stdlib.h>

/* The space of a deleted object may hold anything, so no failure to open a target counts as damage. */
static bool open_target(h5q_targets *t, const h5q_reference *reference, h5q_error *err) {
    h5q_error cause;
    h5q_object *target = h5q_open_reference(t->array, reference, &cause);
    if (target && reference->attribute)
        h5q_close_object(h5q_open_attribute(target, reference->attribute, &cause));
    h5q_close_object(target);
    if (cause.code == H5Q_NOMEM) *err = cause;
    if (!h5q_ok(&cause) && h5q_ok(&t->gone)) {
        t->gone = cause;
        h5q_explain(&t->gone, "a reference's target is gone");
    }
    return h5q_ok(&cause);
}

static bool verify_reference(h5q_targets *t, const h5q_type *type, const uint8_t *element, h5q_error *err) {
    const h5q_reference *reference = h5q_fetch_reference(t->heap, t->array, type, element, err);
    if (!reference || reference->address == H5Q_NO_ADDRESS) return reference;
    bool is_local = !reference->file && !reference->attribute;
    if (is_local && h5q_map_get(&t->found, 0, reference->address)) return true;
    if (open_target(t, reference, err) && is_local) h5q_map_put(&t->found, 0, reference->address, 1, err);
    return h5q_ok(err);
}

typedef struct {
    h5q_targets *targets;
    h5q_error *err;
} element_check;

static bool verify_leaf(void *context, const h5q_part *leaf, h5q_strided elements) {
    const element_check *check = context;
    h5q_targets *t = check->targets;
    for (size_t i = 0; i < elements.count; i++) {
        const uint8_t *element = elements.values + i * elements.stride;
        const void *values;
        size_t count;
        bool is_sound =
            leaf->type->type_class == H5Q_REFERENCE
                ? verify_reference(t, leaf->type, element, check->err)
                : h5q_fetch(t->heap, t->array, leaf->type, element, &values, &count, check->err) == H5Q_OK;
        if (!is_sound) return false;
    }
    return true;
}

bool h5q_verify_targets(h5q_targets *t, const uint8_t *element, h5q_error *err) {
    h5q_clear(&t->gone);
    if (!t->heap) t->heap = h5q_open_heap(t->array->info.file, err);
    if (t->heap && !t->compiled) t->compiled = h5q_compile_type(t->array->info.type, err);
    h5q_leaf_visitor visitor = {H5Q_VARIABLES | H5Q_REFERENCES, verify_leaf, &(element_check){t, err}};
    return t->compiled && h5q_walk_values(t->heap, t->array, t->compiled->root, element, &visitor, err);
}

void h5q_free_targets(h5q_targets *t) {
    h5q_close_heap(t->heap);
    free(t->compiled);
    h5q_map_free(&t->found);
}
