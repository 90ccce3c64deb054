/* Recognising the binary formats of IEEE 754 among the floats that a datatype can describe. */
#ifndef H5Q_CORE_FORMAT_IEEE_H
#define H5Q_CORE_FORMAT_IEEE_H

#include "h5quill.h"

/* Whether the type is binary16, binary32 or binary64, as its size tells, in either byte order. */
static inline bool h5q_is_ieee(const h5q_type *t) {
    if (t->type_class != H5Q_FLOAT || t->order == H5Q_VAX_ORDER) return false;
    if (t->size != 2 && t->size != 4 && t->size != 8) return false;
    static const unsigned exponent_bits_by_size[] = {[2] = 5, [4] = 8, [8] = 11};
    unsigned exponent_bits = exponent_bits_by_size[t->size];
    return t->sign_position == 8 * t->size - 1 && t->exponent_bits == exponent_bits &&
           t->mantissa_position == 0 && t->mantissa_bits == t->sign_position - exponent_bits &&
           t->exponent_position == t->mantissa_bits && t->exponent_bias == (1U << (exponent_bits - 1)) - 1 &&
           t->leading_bit == H5Q_LEADING_IMPLIED;
}

#endif
