/* A hash table from a pair of 64-bit numbers, such as a file and an address, to a number. */
#ifndef H5Q_CORE_BASE_MAP_H
#define H5Q_CORE_BASE_MAP_H

#include "core/base/error.h"

typedef struct {
    struct h5q_map_slot *slots;
    size_t count, capacity;
} h5q_map;

/* The value stored under the key, or 0. */
uint64_t h5q_map_get(const h5q_map *map, uint64_t major, uint64_t minor);
/* The same for a table of pointers. */
static inline void *h5q_map_pointer(const h5q_map *map, uint64_t major, uint64_t minor) {
    return (void *)(uintptr_t)h5q_map_get(map, major, minor); /* NOLINT(performance-no-int-to-ptr) */
}

/* `value` must not be 0. */
bool h5q_map_put(h5q_map *map, uint64_t major, uint64_t minor, uint64_t value, h5q_error *err);
/* Use the map as a set of keys. True if the key is new to it; false if it is not, or on failure. */
bool h5q_map_add(h5q_map *map, uint64_t major, uint64_t minor, h5q_error *err);
/* Go through the keys in any order, from a `position` of 0. False after the last. */
bool h5q_map_next(const h5q_map *map, size_t *position, uint64_t *major, uint64_t *minor);
/* Forget the key, if it is there. */
void h5q_map_remove(h5q_map *map, uint64_t major, uint64_t minor);
void h5q_map_free(h5q_map *map);

#endif
