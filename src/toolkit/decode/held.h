/* Views whose elements no dataset has: they are held in memory, or computed. They are counted in column-major
 * order, from the recipe's `first_computed`. Give the view its shape first. */
#ifndef H5Q_TOOLKIT_DECODE_HELD_H
#define H5Q_TOOLKIT_DECODE_HELD_H

#include "toolkit/decode/convention.h"

/* Put an element in `out`, which is zeroed, or return false if it is missing. On several threads at once. */
typedef bool element_fn(const void *state, uint64_t index, uint8_t *out);

bool h5q_view_computed(data_view *view, const h5q_type *type, element_fn *give, const void *state,
                       bool may_be_missing, h5q_error *err);

typedef struct {
    h5q_text *items; /* in UTF-8; one whose `bytes` are NULL is missing */
    size_t count;
} held_texts;

/* The texts must live as long as the view. */
bool h5q_view_held_texts(data_view *view, held_texts texts, h5q_error *err);

#endif
