/* Fields of a stored number, whatever its size and byte order. Bit 0 is the least significant. */
#ifndef H5Q_CORE_TYPE_BIT_FIELD_H
#define H5Q_CORE_TYPE_BIT_FIELD_H

#include "core/base/cursor.h"

static inline size_t h5q_byte_index(const h5q_type *t, size_t significance) {
    if (t->order == H5Q_LITTLE_ENDIAN) return significance;
    /* A VAX number is little-endian 16-bit words in big-endian order. */
    return (t->size - 1 - significance) ^ (t->order == H5Q_VAX_ORDER);
}

/* Up to 64 bits. */
static inline uint64_t h5q_get_field(const h5q_type *t, const uint8_t *element, unsigned position,
                                     unsigned count) {
    uint64_t value = (uint64_t)element[h5q_byte_index(t, position / 8)] >> position % 8;
    for (unsigned done = 8 - position % 8; done < count; done += 8)
        value |= (uint64_t)element[h5q_byte_index(t, (position + done) / 8)] << done;
    return value & h5q_low_bits(count);
}

/* Set the field's one bits, in an element that started as zeros. */
static inline void h5q_set_field(const h5q_type *t, uint8_t *element, unsigned position, unsigned count,
                                 uint64_t value) {
    for (value &= h5q_low_bits(count); value; value >>= 8 - position % 8, position += 8 - position % 8)
        element[h5q_byte_index(t, position / 8)] |= (uint8_t)(value << position % 8);
}

#endif
