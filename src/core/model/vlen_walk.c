#include "core/model/vlen_walk.h"

#include "core/format/indirect.h"

#include <inttypes.h>
#include <stdlib.h>

/* Only values that share heap objects can exceed their file in size. libhdf5 never writes those. */
enum { MOST_NESTED_BYTES = 1 << 30, MOST_SHARED_BYTES = 16 << 20 };

bool h5q_fetch_items(h5q_heap *heap, const h5q_object *array, const h5q_type *type, const void *element,
                     h5q_items *items, h5q_error *err) {
    *items = (h5q_items){0};
    const void *values;
    size_t count;
    if (h5q_fetch(heap, array, type, element, &values, &count, err) != H5Q_OK) return false;
    if (count && type->base->indirect) {
        items->copy = h5q_alloc(count * type->base->size, err);
        if (!items->copy) return false;
        values = memcpy(items->copy, values, count * type->base->size);
    }
    items->values = values;
    items->count = count;
    return true;
}

void h5q_release_items(h5q_items *items) {
    free(items->copy);
    *items = (h5q_items){0};
}

typedef struct {
    h5q_heap *heap;
    const h5q_object *array;
    h5q_error *err;
    const h5q_leaf_visitor *visitor; /* the caller's */
    uint64_t bytes, most_bytes;      /* while measuring */
} walk;

/* Fetch one sequence, and walk the leaves of its items. */
static bool walk_items(walk *w, const h5q_part *sequence, const uint8_t *element,
                       const h5q_leaf_visitor *visitor) {
    h5q_items items;
    if (!h5q_fetch_items(w->heap, w->array, sequence->type, element, &items, w->err)) return false;
    h5q_strided stretch = {items.values, sequence->type->base->size, items.count};
    bool going = h5q_walk_leaves(sequence->children, stretch, visitor);
    h5q_release_items(&items);
    return going;
}

/* An element states the size of its value, so the innermost values need not be fetched. */
static bool measure_variables(void *context, const h5q_part *leaf, h5q_strided elements) {
    walk *w = context;
    for (size_t i = 0; i < elements.count; i++) {
        const uint8_t *element = elements.values + i * elements.stride;
        h5q_variable variable = h5q_decode_variable(leaf->type, element);
        if (!variable.id.collection) continue;
        w->bytes = h5q_add(w->bytes, h5q_mul(variable.count, leaf->type->base->size));
        if (w->bytes > w->most_bytes) return false;
        if (leaf->can_multiply &&
            !walk_items(w, leaf, element, &(h5q_leaf_visitor){H5Q_VARIABLES, measure_variables, w}))
            return false;
    }
    return true;
}

bool h5q_check_element_size(h5q_heap *heap, const h5q_object *array, const h5q_part *part,
                            const void *element, h5q_error *err) {
    h5q_clear(err);
    if (!part->can_multiply) return true;
    const h5q_info *info = h5q_describe(array);
    walk w = {.heap = heap, .array = array, .err = err, .most_bytes = MOST_NESTED_BYTES};
    if (info->storage->layout != H5Q_VIRTUAL)
        w.most_bytes = h5q_min(w.most_bytes, h5q_max(h5q_describe_file(info->file)->size, MOST_SHARED_BYTES));
    if (h5q_walk_leaves(part, (h5q_strided){element, 0, 1},
                        &(h5q_leaf_visitor){H5Q_VARIABLES, measure_variables, &w}))
        return true;
    /* If a fetch failed, its cause stands. */
    if (w.most_bytes == MOST_NESTED_BYTES)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "nested variable-length values pass the limit of 1 GiB");
    return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                    "nested variable-length values pass the limit of %" PRIu64
                    " bytes for a file of this size: they share heap objects, or their lengths are damaged",
                    w.most_bytes);
}

static bool visit_or_enter(void *context, const h5q_part *leaf, h5q_strided elements) {
    walk *w = context;
    unsigned wanted = w->visitor->wanted;
    if (leaf->type->type_class != H5Q_SEQUENCE || !(leaf->children->holds & wanted))
        return w->visitor->visit(w->visitor->context, leaf, elements);
    for (size_t i = 0; i < elements.count; i++)
        if (!walk_items(w, leaf, elements.values + i * elements.stride,
                        &(h5q_leaf_visitor){wanted, visit_or_enter, w}))
            return false;
    return true;
}

bool h5q_walk_values(h5q_heap *heap, const h5q_object *array, const h5q_part *part, const void *element,
                     const h5q_leaf_visitor *visitor, h5q_error *err) {
    walk w = {.heap = heap, .array = array, .err = err, .visitor = visitor};
    return h5q_check_element_size(heap, array, part, element, err) &&
           h5q_walk_leaves(part, (h5q_strided){element, 0, 1},
                           &(h5q_leaf_visitor){visitor->wanted, visit_or_enter, &w});
}
