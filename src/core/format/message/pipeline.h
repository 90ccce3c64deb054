/* The filter pipeline message (specification IV.A.2.l).
 *
 *     1  version, 1 or 2
 *     1  number of filters
 *     6  reserved, in version 1
 *
 * Then for each filter:
 *
 *     2  id
 *     2  size of the name; version 2 has this and the name only for a third party's id
 *     2  flags
 *     2  number of client data values
 *        name, with a NUL; in version 1 it is padded to a multiple of 8, which its size counts
 *        values of 4 bytes; in version 1 they are padded to a multiple of 8 */
#ifndef H5Q_CORE_FORMAT_MESSAGE_PIPELINE_H
#define H5Q_CORE_FORMAT_MESSAGE_PIPELINE_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum {
    H5Q_NEWEST_PIPELINE = 2,
    H5Q_PIPELINE_1_RESERVED = 6,
    H5Q_PIPELINE_1_ALIGNMENT = 8,
    H5Q_LONGEST_PIPELINE = 32,
    H5Q_FIRST_THIRD_PARTY_FILTER = 256
};
enum { H5Q_FILTER_IS_OPTIONAL = 0x01 };

/* At most 32 filters, in the order that the writer applied them. */
const h5q_filter *h5q_decode_filters(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                                     size_t *count);

#endif
