/* Shared messages (specification IV.A.2 and III.I): bodies kept in another header or in a file-wide heap. */
#ifndef H5Q_FORMAT_MESSAGE_SHARED_H
#define H5Q_FORMAT_MESSAGE_SHARED_H

#include "base/damage.h"
#include "format/object_header.h"

/* Read the table of heaps that a superblock extension `message` points at into v->shared. */
bool h5q_read_shared_table(h5q_address_space *v, h5q_cursor *message);
bool h5q_verify_shared_index(const h5q_address_space *v, const h5q_shared_index *index, h5q_damage *damage,
                             h5q_error *err);

/* Move `c` from a shared message to the real body, loaded into `arena`. If that is in another object's
 * header and `committed` is not NULL, it receives that object's address. */
bool h5q_follow_shared(const h5q_address_space *v, h5q_arena *arena, h5q_message_type type, h5q_cursor *c,
                       uint64_t *committed);

/* The same for a cursor over a bare id in the shared message heap. */
bool h5q_follow_shared_id(const h5q_address_space *v, h5q_arena *arena, h5q_message_type type, h5q_cursor *c);

#endif
