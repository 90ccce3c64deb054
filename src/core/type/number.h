/* Converting numbers between any two integer or float types. */
#ifndef H5Q_CORE_TYPE_NUMBER_H
#define H5Q_CORE_TYPE_NUMBER_H

#include "h5quill.h"

static inline bool h5q_is_number(const h5q_type *t) {
    return t->native != H5Q_RAW;
}

/* A description of a C type; NULL for H5Q_RAW or a value that is no h5q_native. */
const h5q_type *h5q_native_type(h5q_native native);

/* False if some value was out of range, and became the nearest that fits. */
bool h5q_convert_numbers(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                         uint8_t *out, size_t count);

/* The same, but the results lie `out_stride` bytes apart, as the members of structs do. */
bool h5q_convert_spaced_numbers(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                                uint8_t *out, size_t out_stride, size_t count);

/* Copy `count` values of `size` bytes, from one spacing to another. */
void h5q_copy_spaced(const uint8_t *in, size_t stride, uint8_t *out, size_t out_stride, size_t size,
                     size_t count);

#endif
