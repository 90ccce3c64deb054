/* Telling the names of links from other bytes. An old-style group's names have no checksum, and a writer that
 * is killed may leave nodes that point at names which it had yet to write. */
#ifndef H5Q_TOOLKIT_RECOVER_NAMES_H
#define H5Q_TOOLKIT_RECOVER_NAMES_H

#include "core/base/map.h"
#include "core/format/local_heap.h"
#include "toolkit/recover/extents.h"

static inline bool is_name_byte(uint8_t byte) {
    return byte >= ' ' && byte != '/' && byte != 0x7f;
}

/* Whether it is UTF-8 with no control character or slash. The format allows more, but writers hardly use it.
 */
bool is_plausible_name(const char *name);

/* A key for a set of names. */
uint64_t hash_name(const char *name);

typedef struct {
    h5q_local_heap heap;
    h5q_vector free_blocks; /* merged extents of its data; free it afterwards */
} name_heap;

bool open_name_heap(const h5q_address_space *space, uint64_t address, name_heap *names);

/* A copy in `arena`, or NULL unless a string that is in use starts at `offset`. */
const char *name_in(const name_heap *names, uint64_t offset, h5q_arena *arena);

/* The links of a group are damaged. Add those whose names are not to be believed to a set. */
void disown_garbled_links(h5q_map *disowned, const h5q_object *group, const h5q_list *links);
bool is_disowned(const h5q_map *disowned, uint64_t group, const char *name);

#endif
