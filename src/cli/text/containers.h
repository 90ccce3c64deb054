/* The library's containers as the program uses them: running out of memory ends it. */
#ifndef H5Q_CLI_TEXT_CONTAINERS_H
#define H5Q_CLI_TEXT_CONTAINERS_H

#include "cli/text/text.h"
#include "core/base/map.h"
#include "core/base/memory.h"

static inline void *must_push(h5q_vector *vector, size_t item_size) {
    h5q_error error;
    void *item = h5q_vector_push(vector, item_size, h5q_clear(&error));
    if (!item) out_of_memory();
    return item;
}

static inline void must_put(h5q_map *map, uint64_t major, uint64_t minor, uint64_t value) {
    h5q_error error;
    if (!h5q_map_put(map, major, minor, value, h5q_clear(&error))) out_of_memory();
}

/* Use the map as a set of pairs. True if the pair is new to it. */
static inline bool add_to_set(h5q_map *set, uint64_t major, uint64_t minor) {
    if (h5q_map_get(set, major, minor)) return false;
    must_put(set, major, minor, 1);
    return true;
}

#endif
