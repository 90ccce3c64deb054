/* An element's variable-length bytes: the size of the values that it points at directly. */
#ifndef H5Q_CORE_TYPE_VARIABLE_BYTES_H
#define H5Q_CORE_TYPE_VARIABLE_BYTES_H

#include "h5quill.h"

uint64_t h5q_variable_bytes(const h5q_type *type, const uint8_t *element);

/* How many of `count` raw elements, from the first, have at most `most` such bytes; but at least one. */
size_t h5q_count_within(const h5q_type *type, const uint8_t *elements, size_t count, uint64_t most);

#endif
