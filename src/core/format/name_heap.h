/* Telling the names in a local heap from other bytes. They have no checksum, and a writer that is killed may
 * leave symbol table nodes that point at names which it had yet to write. local_heap.h has the layout. */
#ifndef H5Q_CORE_FORMAT_NAME_HEAP_H
#define H5Q_CORE_FORMAT_NAME_HEAP_H

#include "core/base/map.h"
#include "core/format/local_heap.h"
#include "core/io/extents.h"

static inline bool h5q_is_name_byte(uint8_t byte) {
    return byte >= ' ' && byte != '/' && byte != 0x7f;
}

/* Whether a name is UTF-8 with no control character or slash. The format allows more, but writers hardly
 * use it. */
bool h5q_is_plausible_name(const char *name);

/* A key for a set of names. */
uint64_t h5q_hash_name(const char *name);

typedef struct {
    h5q_local_heap heap;
    h5q_vector free_blocks; /* merged extents of the heap's data; the caller frees them */
} h5q_name_heap;

/* False if there is no local heap at `address`. `err` is set only for want of memory. */
bool h5q_open_name_heap(const h5q_address_space *space, uint64_t address, h5q_name_heap *names,
                        h5q_error *err);

/* A copy in `arena`, or NULL unless a string that is in use starts at `offset`. `err` is set only for want
 * of memory. */
const char *h5q_name_in_heap(const h5q_name_heap *names, uint64_t offset, h5q_arena *arena, h5q_error *err);

/* The set of the hashes of those strings that are in use and lie among other plausible strings. */
h5q_map h5q_list_heap_strings(const h5q_name_heap *names, h5q_error *err);

/* Whether a name of a multiple of 8 bytes ends at `address`. Its padding of 8 zeros looks like the empty name
 * with which a heap's data starts. */
bool h5q_follows_name(const h5q_address_space *space, uint64_t address);

#endif
