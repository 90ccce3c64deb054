/* Where a stored string ends. */
#ifndef H5Q_CORE_TYPE_UNPADDED_H
#define H5Q_CORE_TYPE_UNPADDED_H

#include "h5quill.h"

#include <string.h>

/* The length of a string of `size` bytes without its padding. */
static inline size_t h5q_unpadded_length(const h5q_type *type, const uint8_t *bytes, size_t size) {
    if (!size) return 0;
    if (type->is_variable || type->padding == H5Q_NULL_TERMINATED) return strnlen((const char *)bytes, size);
    /* Space-padded strings that were never written hold zeros. */
    while (size && (!bytes[size - 1] || (type->padding == H5Q_SPACE_PADDED && bytes[size - 1] == ' ')))
        size--;
    return size;
}

#endif
