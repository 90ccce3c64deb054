/* A heap, as the calls that fetch variable-length values, strings and references share it. */
#ifndef H5Q_CORE_MODEL_VLEN_H
#define H5Q_CORE_MODEL_VLEN_H

#include "core/format/indirect.h"
#include "core/model/vlen_cache.h"
#include "core/type/compiled.h"

struct h5q_heap {
    h5q_collections collections;
    h5q_arena arena; /* what the last call returned, if it is not in a collection */
    h5q_reference reference;
    h5q_object *source; /* the virtual source whose sequences were last converted, or NULL */

    /* The strings that were fetched in bulk, and the unused end of their last block. */
    h5q_arena strings;
    char *spare;
    size_t spare_size;
};

/* The object with this ID in `file`, on behalf of `array`. */
const h5q_span *h5q_fetch_heap_object(h5q_heap *heap, const h5q_object *array, const h5q_file *file,
                                      h5q_heap_id id, h5q_error *err);

/* Fetch the first of some variable strings, and those after it that lie in the same collection, without
 * copying them. A null string has no `data`. Returns how many they are: 0 if the first is lost. */
size_t h5q_fetch_adjacent_strings(h5q_heap *heap, const h5q_object *array, const h5q_type *type,
                                  h5q_strided elements, h5q_span *out, h5q_error *err);

#endif
