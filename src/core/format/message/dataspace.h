/* The dataspace message (specification IV.A.2.b). L is the size of lengths.
 *
 *            1  version, 1 or 2
 *            1  rank
 *            1  flags
 *       5 or 1  reserved in version 1; the class in version 2
 *     rank x L  dimensions
 *     rank x L  maximum dimensions, if flagged; all ones is unlimited
 *     rank x L  a permutation, if flagged in version 1; no library has implemented it */
#ifndef H5Q_CORE_FORMAT_MESSAGE_DATASPACE_H
#define H5Q_CORE_FORMAT_MESSAGE_DATASPACE_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum { H5Q_NEWEST_DATASPACE = 2, H5Q_DATASPACE_1_RESERVED = 5 };
enum { H5Q_DATASPACE_HAS_MAXIMUM = 0x01 };
enum { H5Q_SCALAR_DATASPACE, H5Q_SIMPLE_DATASPACE, H5Q_NULL_DATASPACE };

bool h5q_decode_dataspace(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena, h5q_shape *shape);

#endif
