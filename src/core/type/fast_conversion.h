/* The fast way to convert numbers that fit a machine word: each step is a plain loop over a block. */
#ifndef H5Q_CORE_TYPE_FAST_CONVERSION_H
#define H5Q_CORE_TYPE_FAST_CONVERSION_H

#include "h5quill.h"

/* Whether the type is an integer that fills 1, 2, 4 or 8 bytes, or IEEE binary32 or binary64, in either byte
 * order. */
bool h5q_is_plain_number(const h5q_type *t);

/* Gather numbers of 1, 2, 4 or 8 bytes, reversing the bytes of each if `swap` is set. */
void h5q_gather_numbers(const uint8_t *in, size_t stride, uint8_t *out, size_t count, size_t size, bool swap);
void h5q_portable_gather_numbers(const uint8_t *in, size_t stride, uint8_t *out, size_t count, size_t size,
                                 bool swap);

bool h5q_has_fast_conversion(const h5q_type *from, const h5q_type *to);
/* As h5q_convert_numbers, for two types that pass the test above. */
bool h5q_convert_fast(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                      uint8_t *out, size_t count);

#endif
