/* The two structures of our own, the commit log and the list of holes, are found from the end of a file. No
 * pointer leads to either, so other HDF5 programs never see them. Each is its body, and then:
 *
 *     8  address of the body's first byte
 *     4  signature
 *     1  version
 *     4  checksum of the body and these fields */
#ifndef H5Q_CORE_FORMAT_TRAILER_H
#define H5Q_CORE_FORMAT_TRAILER_H

#include "core/format/address_space.h"
#include "core/format/encoding.h"

enum { H5Q_TRAILER_VERSION = 1, H5Q_TRAILER_SIZE = 17 };

/* `out` holds the body alone, and its origin is set. */
void h5q_put_trailer(h5q_image *out, const char *signature);

/* Load the structure that ends at `end` and starts at or after `least_start`, and set `body` to it. False if
 * there is none that is whole and of our version, and on a failure to read. */
bool h5q_load_by_trailer(const h5q_address_space *space, uint64_t least_start, uint64_t end,
                         const char *signature, h5q_buffer *bytes, h5q_cursor *body, h5q_error *err);

#endif
