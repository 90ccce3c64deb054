/* One address space whose stretches lie in several files. */
#ifndef H5Q_CORE_IO_JOINED_H
#define H5Q_CORE_IO_JOINED_H

#include "core/base/memory.h"
#include "core/io/store.h"

/* Add a member that starts at `start` to a vector. Takes `store`, and closes it on failure. */
bool h5q_add_member(h5q_vector *members, uint64_t start, h5q_store *store, h5q_error *err);

/* Takes the members, and closes them on failure, which includes an `err` that is set already. A member
 * ends where its store does or the next one starts. The first to be added gives the identity. */
h5q_store *h5q_joined_store(h5q_vector members, h5q_error *err);

#endif
