/* Fetching strings in bulk, as h5q_text that a heap holds. */
#ifndef H5Q_CORE_MODEL_STRINGS_H
#define H5Q_CORE_MODEL_STRINGS_H

#include "core/type/compiled.h"

/* End the life of the strings that the heap holds. */
void h5q_forget_strings(h5q_heap *heap);

/* As h5q_fetch_strings, but earlier strings stay valid, and the results lie `out_stride` bytes apart at any
 * alignment. `err` gets the cause of the first string that is lost. */
bool h5q_add_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type, h5q_strided elements,
                     uint8_t *out, size_t out_stride, h5q_error *err);

#endif
