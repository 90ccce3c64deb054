/* The 64-bit time of PyTables: signed seconds since 1970 in the high half, and signed microseconds in the
 * low half. It is described as a float that is not native, so that h5q_convert gives the seconds. */
#ifndef H5Q_CORE_TYPE_PACKED_TIME_H
#define H5Q_CORE_TYPE_PACKED_TIME_H

#include "core/base/arena.h"

/* No float from a file has a tag. */
static inline bool h5q_is_packed_time(const h5q_type *type) {
    return type->type_class == H5Q_FLOAT && type->tag;
}

double h5q_load_packed_time(const h5q_type *type, const uint8_t *element);

/* Whether the type is or contains a time of 64 bits. */
bool h5q_holds_long_time(const h5q_type *type);

/* The type with each such time described as packed. It shares all else with `type`. */
const h5q_type *h5q_with_packed_times(const h5q_type *type, h5q_arena *arena, h5q_error *err);

#endif
