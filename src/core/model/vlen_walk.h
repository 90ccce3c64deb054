/* Going through the variable-length values of an element, however deeply they nest, within a bound.
 * Like h5q_fetch, each call here clears `err` first. */
#ifndef H5Q_CORE_MODEL_VLEN_WALK_H
#define H5Q_CORE_MODEL_VLEN_WALK_H

#include "core/type/compiled.h"

/* The values of one string or sequence. Where they point at further values, they outlive the heap's next
 * call, so that the caller can fetch those in turn. */
typedef struct {
    const uint8_t *values; /* NULL for a null value */
    size_t count;
    void *copy;
} h5q_items;

/* Release `items` afterwards; after a failure it is empty. */
bool h5q_fetch_items(h5q_heap *heap, const h5q_object *array, const h5q_type *type, const void *element,
                     h5q_items *items, h5q_error *err);
void h5q_release_items(h5q_items *items);

/* Values may share heap objects, so that a tiny file holds an element of exponential size. Whoever follows
 * the parts of an element calls this first. It fails with H5Q_LIMIT, and soon, if the element is too large;
 * it does nothing unless the part `can_multiply`. */
bool h5q_check_element_size(h5q_heap *heap, const h5q_object *array, const h5q_part *part,
                            const void *element, h5q_error *err);

/* As h5q_walk_leaves for one element, but it checks the element's size and goes inside sequences. A
 * sequence is itself visited only if nothing in it is wanted. A visitor that fails may set `err`. */
bool h5q_walk_values(h5q_heap *heap, const h5q_object *array, const h5q_part *part, const void *element,
                     const h5q_leaf_visitor *visitor, h5q_error *err);

#endif
