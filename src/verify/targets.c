/* Following the variable-length values and references of one element. */
#include "verify/verify.h"

#include <inttypes.h>
#include <stdlib.h>

static bool verify_elements(h5q_targets *t, const h5q_type *type, const uint8_t *elements, size_t count,
                            h5q_error *err);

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

/* Sequences that share their parts can make a small element stand for an enormous one. */
static bool within_element_limit(h5q_targets *t, uint64_t size, h5q_error *err) {
    uint64_t limit = t->array->array.space->options->max_chunk_bytes;
    t->fetched += size;
    return t->fetched <= limit || h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                                           "an element exceeds the chunk limit of %" PRIu64 " bytes", limit);
}

static bool verify_variable(h5q_targets *t, const h5q_type *type, const uint8_t *element, h5q_error *err) {
    const void *values;
    size_t count;
    if (h5q_fetch(t->heap, t->array, type, element, &values, &count, err) != H5Q_OK) return false;
    if (!count || !type->base->indirect) return true;
    size_t size = count * type->base->size;
    /* The next fetch may drop these from the heap's cache. */
    uint8_t *copy = within_element_limit(t, size, err) ? h5q_alloc(size, err) : NULL;
    bool sound = copy && verify_elements(t, type->base, memcpy(copy, values, size), count, err);
    free(copy);
    return sound;
}

static bool verify_members(h5q_targets *t, const h5q_type *type, const uint8_t *element, h5q_error *err) {
    for (const h5q_member *m = type->members; m < type->members + type->member_count; m++)
        if (m->type->indirect && !verify_elements(t, m->type, element + m->offset, 1, err)) return false;
    return true;
}

static bool verify_element(h5q_targets *t, const h5q_type *type, const uint8_t *element, h5q_error *err) {
    switch (type->type_class) {
    case H5Q_COMPOUND: return verify_members(t, type, element, err);
    case H5Q_ARRAY: return verify_elements(t, type->base, element, type->size / type->base->size, err);
    case H5Q_REFERENCE: return verify_reference(t, type, element, err);
    default: return verify_variable(t, type, element, err);
    }
}

static bool verify_elements(h5q_targets *t, const h5q_type *type, const uint8_t *elements, size_t count,
                            h5q_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!verify_element(t, type, elements + i * type->size, err)) return false;
    return true;
}

bool h5q_verify_targets(h5q_targets *t, const uint8_t *element, h5q_error *err) {
    t->fetched = 0;
    h5q_clear(&t->gone);
    if (!t->heap) t->heap = h5q_open_heap(t->array->info.file, err);
    return t->heap && verify_element(t, t->array->info.type, element, err);
}

void h5q_free_targets(h5q_targets *t) {
    h5q_close_heap(t->heap);
    h5q_map_free(&t->found);
}
