/* The list of holes: unused space that the editor leaves for its next opening. HDF5's own free-space managers
 * would need a library of 1.10. The list ends at the file's recorded end, so it is no longer found once
 * another program has added to the file, and until then such a program uses no space that it does not know to
 * be free. Its signature is "H5QF", and its body has for each hole:
 *
 *     8  address
 *     8  size
 *     1  in a paged file, 1 if its pages hold raw data; else 0 */
#ifndef H5Q_CORE_FORMAT_HOLE_LIST_H
#define H5Q_CORE_FORMAT_HOLE_LIST_H

#include "core/format/trailer.h"

typedef struct {
    uint64_t address, size;
    h5q_content content;
} h5q_hole;

static inline uint64_t h5q_hole_list_size(uint64_t holes) {
    enum { ENTRY_SIZE = 17 };
    return holes * ENTRY_SIZE + H5Q_TRAILER_SIZE;
}

/* `out` is empty, and its origin is set. */
void h5q_encode_hole_list(h5q_image *out, const h5q_hole *holes, size_t count);

/* Append to `holes` those that the file lists, and last the list's own place. False if it has no list. */
bool h5q_read_hole_list(const h5q_address_space *space, h5q_vector *holes, h5q_error *err);

#endif
