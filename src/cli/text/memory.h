/* Allocation as the program does it: unlike the library, it ends with a message when memory runs out. */
#ifndef H5Q_CLI_TEXT_MEMORY_H
#define H5Q_CLI_TEXT_MEMORY_H

#include "core/base/map.h"
#include "core/base/memory.h"
#include "core/model/path_index.h"
#include "core/type/compiled.h"
#include "toolkit/text/text.h"

_Noreturn void out_of_memory(void);

/* Zeroed memory for `count` items. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* As h5q_compile_type and h5q_index_paths. */
h5q_compiled_type *must_compile(const h5q_type *type) __attribute__((returns_nonnull));
const h5q_path_index *paths_in_order(h5q_file *file, h5q_order order, bool descending);
const h5q_path_index *paths_by_name(h5q_file *file);

/* Where to write up to `extra` more bytes; h5q_text_commit then takes the position after them. */
static inline char *must_reserve(h5q_textbuf *t, size_t extra) {
    if (!h5q_text_make_room(t, extra)) out_of_memory();
    return h5q_text_end(t);
}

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
