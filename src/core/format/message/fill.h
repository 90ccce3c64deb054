/* The two fill value messages (specification IV.A.2.e and f). A dataset may have both, for old readers.
 *
 *     Old             Versions 1 and 2              Version 3
 *                     1  version                    1  version
 *                     1  allocation time            1  flags, with both times
 *                     1  fill time
 *                     1  whether a size follows
 *     4  size         4  size                       4  size, if flagged
 *        value           value                         value
 *
 * A size of 0 stands for the default value, zeros. */
#ifndef H5Q_CORE_FORMAT_MESSAGE_FILL_H
#define H5Q_CORE_FORMAT_MESSAGE_FILL_H

#include "core/format/object_header.h"

enum { H5Q_NEWEST_FILL = 3 };

/* The flags of version 3. */
enum {
    H5Q_FILL_ALLOCATION_MASK = 0x03,
    H5Q_FILL_TIME_MASK = 0x0c,
    H5Q_FILL_TIME_SHIFT = 2,
    H5Q_FILL_IS_UNDEFINED = 0x10,
    H5Q_FILL_HAS_VALUE = 0x20,
    H5Q_FILL_FLAGS = 0x3f
};

#define H5Q_UNDEFINED_FILL_SIZE UINT32_MAX

/* Set the fill and allocation fields of `storage`, whose layout is known. */
bool h5q_read_fill(const h5q_header *header, size_t element_size, h5q_storage *storage, h5q_error *err);

#endif
