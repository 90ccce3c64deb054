/* The link message (specification IV.A.2.g). */
#ifndef H5Q_FORMAT_MESSAGE_LINK_H
#define H5Q_FORMAT_MESSAGE_LINK_H

#include "base/arena.h"
#include "base/cursor.h"

/* Strings are copied into `arena`. The creation order is 0 if the link has none. */
bool h5q_decode_link(h5q_cursor *c, h5q_arena *arena, h5q_entry *link, uint64_t *creation_order);

#endif
