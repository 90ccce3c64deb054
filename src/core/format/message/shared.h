/* Shared messages (specification IV.A.2 and III.I): bodies kept in another header or in a file-wide heap.
 * O and L are the sizes of offsets and lengths. In place of its body, such a message has:
 *
 *          1  version, 1 to 3
 *          1  place; before version 3 it is always another header
 *      6 + L  unused, in version 1
 *     O or 8  the address of that header, or an id in the heap
 *
 * A message in the superblock extension gives a version, the O address of the table of heaps, and 1 byte
 * for the number of its indexes. The table is "SMTB", the indexes, and a checksum. Each index is:
 *
 *     1  version
 *     1  whether it is a B-tree rather than a list
 *     2  the message types that it holds, a bit for each
 *     8  when to share a message, and when to change between list and B-tree
 *     2  number of messages
 *     O  address of the B-tree, or of the list: "SMLI", the records, and a checksum
 *     O  address of the fractal heap */
#ifndef H5Q_CORE_FORMAT_MESSAGE_SHARED_H
#define H5Q_CORE_FORMAT_MESSAGE_SHARED_H

#include "core/base/damage.h"
#include "core/format/object_header.h"

enum { H5Q_NEWEST_SHARED = 3, H5Q_SHARED_1_RESERVED = 6, H5Q_SHARED_ID_SIZE = 8 };
enum { H5Q_SHARED_IN_HEAP = 1, H5Q_SHARED_IN_HEADER = 2 };

/* Read the table of heaps that a superblock extension `message` points at into space->shared. */
bool h5q_read_shared_table(h5q_address_space *space, h5q_cursor *message);
bool h5q_verify_shared_index(const h5q_address_space *space, const h5q_shared_index *index,
                             h5q_damage *damage, h5q_error *err);

/* Move `c` from a shared message to the real body, loaded into `arena`. If that is in another object's
 * header and `committed` is not NULL, it receives that object's address. */
bool h5q_follow_shared(const h5q_address_space *space, h5q_arena *arena, h5q_message_type type, h5q_cursor *c,
                       uint64_t *committed);

/* The same for a cursor over a bare id in the shared message heap. */
bool h5q_follow_shared_id(const h5q_address_space *space, h5q_arena *arena, h5q_message_type type,
                          h5q_cursor *c);

#endif
