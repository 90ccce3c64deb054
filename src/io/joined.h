/* One address space whose stretches lie in several files. */
#ifndef H5Q_IO_JOINED_H
#define H5Q_IO_JOINED_H

#include "base/memory.h"
#include "io/source.h"

/* Add a member that starts at `start` to a vector. Takes `source`, and closes it on failure. */
bool h5q_add_member(h5q_vector *members, uint64_t start, h5q_source *source, h5q_error *err);

/* Takes the members, and closes them on failure, which includes an `err` that is set already. A member
 * ends where its source does or the next one starts. The first to be added gives the identity. */
h5q_source *h5q_joined_source(h5q_vector members, h5q_error *err);

#endif
