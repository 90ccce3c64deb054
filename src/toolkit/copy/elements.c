/* Moving what elements point at: strings and sequences to the new heaps, and references to the copies. */
#include "core/model/vlen_walk.h"
#include "toolkit/copy/copier.h"
#include "toolkit/copy/link_choice.h"

#include <stdlib.h>

typedef struct {
    h5q_copier *copier;
    const h5q_object *array;
    h5q_error lost_value, lost_target; /* the first cause of each kind */
    bool is_lost;                      /* some of the present element */
    h5q_error *err;
} translation;

static bool translate_leaves(translation *t, const h5q_part *part, h5q_strided elements);

static bool make_null(h5q_error *first, const h5q_error *cause, const h5q_type *type, uint8_t *element) {
    if (h5q_ok(first)) *first = *cause;
    memset(element, 0, type->size);
    return true;
}

static bool lose_value(translation *t, const h5q_error *cause, const h5q_type *type, uint8_t *element) {
    if (cause->code == H5Q_NOMEM) *t->err = *cause;
    t->is_lost = true;
    return make_null(&t->lost_value, cause, type, element) && h5q_ok(t->err);
}

static bool lose_to_writer(translation *t, const h5q_error *fault, const h5q_type *type, uint8_t *element) {
    h5q_error cause;
    h5q_blame_writer(fault, h5q_clear(&cause), t->err);
    return lose_value(t, &cause, type, element);
}

static bool translate_variable(translation *t, const h5q_part *leaf, uint8_t *element) {
    const h5q_type *type = leaf->type;
    h5q_items items;
    h5q_error cause;
    if (!h5q_fetch_items(t->copier->heap, t->array, type, element, &items, &cause))
        return lose_value(t, &cause, type, element);
    if (items.copy)
        translate_leaves(t, leaf->children, (h5q_strided){items.copy, type->base->size, items.count});
    if (h5q_ok(t->err) &&
        h5q_output_variable(t->copier->output, type, items.values, items.count, element, &cause) != H5Q_OK)
        lose_to_writer(t, &cause, type, element);
    h5q_release_items(&items);
    return h5q_ok(t->err);
}

static bool check_is_kept(const translation *t, uint64_t address, h5q_error *cause) {
    h5q_file *file = t->array->info.file;
    if (!h5q_choice_leaves_out(t->copier->settings->choice, file, address)) return true;
    char *path = h5q_path_of(file, address, cause);
    if (path) h5q_set_error(cause, H5Q_INVALID, H5Q_NO_ADDRESS, "it refers to %s, which is left out", path);
    free(path);
    return false;
}

static bool translate_reference(translation *t, const h5q_type *type, uint8_t *element) {
    h5q_copier *copier = t->copier;
    h5q_file *file = t->array->info.file;
    h5q_error cause;
    const h5q_reference *original = h5q_fetch_reference(copier->heap, t->array, type, element, &cause);
    if (!original) return lose_value(t, &cause, type, element);

    h5q_reference copy = *original;
    bool is_local = !original->file && original->address != H5Q_NO_ADDRESS;
    if (is_local && original->region && h5q_cut_of(copier->settings->subset, file, original->address)) {
        h5q_set_error(h5q_clear(&cause), H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "it refers to a region of a dataset that is cut; --exclude leaves it out");
        return lose_value(t, &cause, type, element);
    }
    if (is_local) {
        const h5q_copy_settings *settings = copier->settings;
        uint64_t address = original->address, id = h5q_id_of(copier, file, address, t->err);
        if (!id) return false;
        if (h5q_state_of(copier, id) == H5Q_UNSEEN) {
            if (!check_is_kept(t, address, &cause)) return lose_value(t, &cause, type, element);
            if (!h5q_check_opens(file, address, &cause))
                return make_null(&t->lost_target, &cause, type, element);
            if (settings->follows_reference &&
                !settings->follows_reference(settings->context, file, address, t->err))
                return memset(element, 0, type->size);
        }
        if (copier->output.edit && h5q_state_of(copier, id) < H5Q_ADDED) {
            /* Adding the target may use the heap, so the reference is fetched again. */
            if (!h5q_want_added(copier, file, address, t->err)) return false;
            original = h5q_fetch_reference(copier->heap, t->array, type, element, &cause);
            if (!original) return lose_value(t, &cause, type, element);
            copy = *original;
        }
        if (h5q_state_of(copier, id) == H5Q_REFUSED) {
            h5q_set_error(h5q_clear(&cause), H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "it could not be copied");
            return make_null(&t->lost_target, &cause, type, element);
        }
        copy.address = id;
    }
    if (h5q_output_reference(copier->output, type, &copy, element, &cause) != H5Q_OK)
        return lose_to_writer(t, &cause, type, element);
    return !is_local || h5q_want_object(copier, file, original->address, NULL, t->err);
}

static bool translate_leaf(void *context, const h5q_part *leaf, h5q_strided values) {
    translation *t = context;
    for (size_t i = 0; i < values.count && h5q_ok(t->err); i++) {
        uint8_t *element = (uint8_t *)values.values + i * values.stride; /* the walk was given our own */
        if (leaf->type->type_class == H5Q_REFERENCE)
            translate_reference(t, leaf->type, element);
        else
            translate_variable(t, leaf, element);
    }
    return h5q_ok(t->err);
}

static bool translate_leaves(translation *t, const h5q_part *part, h5q_strided elements) {
    return h5q_walk_leaves(part, elements,
                           &(h5q_leaf_visitor){H5Q_VARIABLES | H5Q_REFERENCES, translate_leaf, t});
}

bool h5q_translate_elements(h5q_copier *copier, const h5q_copy_place *place, void *elements, size_t count,
                            uint8_t *lost, h5q_error *err) {
    const h5q_type *type = place->object->info.type;
    h5q_clear(err);
    if (!type->indirect) return true;
    h5q_compiled_type *compiled = h5q_compile_type(type, err);
    if (!compiled) return false;

    translation t = {.copier = copier, .array = place->object, .err = err};
    for (size_t i = 0; i < count && h5q_ok(err); i++) {
        if (lost && lost[i]) continue;
        uint8_t *element = (uint8_t *)elements + i * type->size;
        h5q_error cause;
        t.is_lost = false;
        if (h5q_check_element_size(copier->heap, t.array, compiled->root, element, &cause))
            translate_leaves(&t, compiled->root, (h5q_strided){element, type->size, 1});
        else
            lose_value(&t, &cause, type, element);
        if (lost) lost[i] = t.is_lost;
    }
    free(compiled);

    if (!h5q_ok(&t.lost_value)) h5q_lose(copier, place, H5Q_LOST_VALUES, &t.lost_value, err);
    if (!h5q_ok(&t.lost_target)) {
        h5q_explain(&t.lost_target, "the target of a reference is gone");
        h5q_lose(copier, place, H5Q_LOST_TARGET, &t.lost_target, err);
    }
    return h5q_ok(err);
}
