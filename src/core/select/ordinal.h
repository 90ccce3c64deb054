/* An element's ordinal is the number of elements before it in row-major order. */
#ifndef H5Q_CORE_SELECT_ORDINAL_H
#define H5Q_CORE_SELECT_ORDINAL_H

#include <stdbool.h>
#include <stdint.h>

/* The coordinates of an element in a shape that is not empty. */
static inline void h5q_coordinates_in(const uint64_t *dims, unsigned rank, uint64_t ordinal,
                                      uint64_t *coordinates) {
    for (unsigned d = rank; d--; ordinal /= dims[d]) coordinates[d] = ordinal % dims[d];
}

static inline uint64_t h5q_ordinal_in(const uint64_t *dims, unsigned rank, const uint64_t *coordinates) {
    uint64_t ordinal = 0;
    for (unsigned d = 0; d < rank; d++) ordinal = ordinal * dims[d] + coordinates[d];
    return ordinal;
}

/* Step `position` to the next one that lies below `counts` in row-major order. False after the last. */
static inline bool h5q_next_position(uint64_t *position, const uint64_t *counts, unsigned rank) {
    while (rank--) {
        if (++position[rank] < counts[rank]) return true;
        position[rank] = 0;
    }
    return false;
}

#endif
