/* The variable-length values in stored elements. Each has a heap object of its own, since libhdf5 deletes
 * that object when it overwrites the element. References may share theirs, so those are never released. */
#ifndef H5Q_CORE_EDIT_HEAP_VALUES_H
#define H5Q_CORE_EDIT_HEAP_VALUES_H

#include "core/edit/editor.h"

/* All of these accept any type. */

bool h5q_release_heap_values(h5q_editor *editor, const h5q_type *type, const uint8_t *elements, size_t count,
                             h5q_error *err);
/* Whether any value is in a collection from editor->first_moved on. False on failure too. */
bool h5q_has_late_heap_values(h5q_editor *editor, const h5q_type *type, const uint8_t *elements, size_t count,
                              h5q_error *err);
/* Store those values anew. */
bool h5q_move_heap_values(h5q_editor *editor, h5q_heap_use use, const h5q_type *type, uint8_t *elements,
                          size_t count, h5q_error *err);

/* The element that a dataset has where nothing was written, or NULL for zeros. */
static inline const uint8_t *h5q_fill_of(const h5q_array *array) {
    return array->storage.fill_time == H5Q_FILL_NEVER ? NULL : array->storage.fill;
}

/* Set elements to that. Whatever they held is not released. */
bool h5q_set_to_fill(h5q_editor *editor, const h5q_array *array, uint8_t *elements, size_t count,
                     h5q_error *err);

#endif
