/* Dense storage: link or attribute messages in a fractal heap, indexed by the hashes of their names. */
#ifndef H5Q_FORMAT_DENSE_H
#define H5Q_FORMAT_DENSE_H

#include "base/damage.h"
#include "format/object_header.h"

typedef struct {
    uint64_t stored_order, creation_order;
} h5q_place;

/* `body` may have failed already, and is valid only during the call. */
typedef bool h5q_entry_fn(void *context, h5q_cursor *body, h5q_place place);

typedef struct {
    const h5q_address_space *space;
    h5q_message_type type; /* link or attribute */
    uint64_t heap, name_index;
    const char *only; /* if set, visit only the messages whose name hashes like this one */
    h5q_entry_fn *add;
    void *context;
    h5q_damage *damage;
} h5q_dense;

bool h5q_walk_dense(const h5q_dense *dense, h5q_error *err);

#endif
