#include "core/edit/heap_values.h"

#include "core/type/compiled.h"

#include <stdlib.h>

typedef enum { RELEASE, DUPLICATE, FIND_LATE, MOVE } action;

typedef struct {
    h5q_editor *editor;
    action action;
    h5q_heap_use use;
    bool has_changed; /* some element */
    h5q_error *err;
} heap_walk;

static bool walk(heap_walk *w, const h5q_part *part, h5q_strided elements);

/* A copy of a value's heap object, with its own values visited. NULL on failure. */
static uint8_t *visit_items(heap_walk *w, const h5q_part *leaf, h5q_variable value, size_t *size) {
    const h5q_span *object = h5q_read_from_collection(w->editor, value.id, w->err);
    uint8_t *items = object ? h5q_alloc(object->size, w->err) : NULL;
    if (!items) return NULL;
    *size = object->size;
    memcpy(items, object->data, object->size);
    size_t item_size = leaf->type->base->size;
    if (!leaf->child_count ||
        walk(w, leaf->children, (h5q_strided){items, item_size, h5q_min(value.count, *size / item_size)}))
        return items;
    free(items);
    return NULL;
}

static bool visit_value(heap_walk *w, const h5q_part *leaf, uint8_t *element) {
    h5q_variable value = h5q_decode_variable(leaf->type, element);
    if (!value.id.collection) return true;
    bool is_nested = leaf->child_count && leaf->children->holds & H5Q_VARIABLES;
    bool is_late = value.id.collection >= w->editor->first_moved;
    if (w->action == FIND_LATE && is_late) return false;
    bool stores = w->action == DUPLICATE || (w->action == MOVE && is_late);
    size_t size = 0;
    uint8_t *items = NULL;
    if (is_nested || stores) {
        bool had_changed = w->has_changed;
        w->has_changed = false;
        items = visit_items(w, leaf, value, &size);
        stores |= w->has_changed;
        w->has_changed = had_changed;
        if (!items) return w->action == RELEASE && h5q_pass_over_damage(w->err);
    }
    h5q_heap_id old = value.id;
    if (stores && h5q_add_to_collection(w->editor, w->use, (h5q_span){items, size}, &value.id, w->err)) {
        h5q_encode_variable(leaf->type, value, element);
        w->has_changed = true;
    }
    free(items);
    bool releases = w->action == RELEASE || (w->action == MOVE && stores);
    return h5q_ok(w->err) && (!releases || h5q_release_from_collection(w->editor, old, w->err));
}

static bool visit_leaf(void *context, const h5q_part *leaf, h5q_strided values) {
    for (size_t i = 0; i < values.count; i++)
        if (!visit_value(context, leaf, (uint8_t *)values.values + i * values.stride)) return false;
    return true;
}

static bool walk(heap_walk *w, const h5q_part *part, h5q_strided elements) {
    return h5q_walk_leaves(part, elements, &(h5q_leaf_visitor){H5Q_VARIABLES, visit_leaf, w});
}

static bool walk_elements(heap_walk *w, const h5q_type *type, const uint8_t *elements, size_t count) {
    if (!type->indirect || count == 0) return true;
    h5q_compiled_type *compiled = h5q_compile_type(type, w->err);
    bool walked = compiled && walk(w, compiled->root, (h5q_strided){elements, type->size, count});
    free(compiled);
    return walked;
}

bool h5q_release_heap_values(h5q_editor *editor, const h5q_type *type, const uint8_t *elements, size_t count,
                             h5q_error *err) {
    return walk_elements(&(heap_walk){.editor = editor, .action = RELEASE, .err = err}, type, elements,
                         count);
}

/* The walk ends at the first such value. */
bool h5q_has_late_heap_values(h5q_editor *editor, const h5q_type *type, const uint8_t *elements, size_t count,
                              h5q_error *err) {
    return !walk_elements(&(heap_walk){.editor = editor, .action = FIND_LATE, .err = err}, type, elements,
                          count) &&
           h5q_ok(err);
}

bool h5q_move_heap_values(h5q_editor *editor, h5q_heap_use use, const h5q_type *type, uint8_t *elements,
                          size_t count, h5q_error *err) {
    return walk_elements(&(heap_walk){editor, MOVE, use, false, err}, type, elements, count);
}

bool h5q_set_to_fill(h5q_editor *editor, const h5q_array *array, uint8_t *elements, size_t count,
                     h5q_error *err) {
    const uint8_t *fill = h5q_fill_of(array);
    h5q_repeat_element(elements, count * array->type->size, fill, array->type->size);
    return !fill || walk_elements(&(heap_walk){editor, DUPLICATE, H5Q_FOR_DATASET_VALUES, false, err},
                                  array->type, elements, count);
}
