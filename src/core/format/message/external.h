/* The external data files message (specification IV.A.2.h). O and L are the sizes of offsets and lengths.
 *
 *     1  version
 *     3  reserved
 *     2  slots allocated
 *     2  slots used
 *     O  local heap of the names
 *        for each used slot, L bytes each: the name's place in the heap, an offset in that file, a size */
#ifndef H5Q_CORE_FORMAT_MESSAGE_EXTERNAL_H
#define H5Q_CORE_FORMAT_MESSAGE_EXTERNAL_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum { H5Q_EXTERNAL_VERSION = 1, H5Q_EXTERNAL_RESERVED = 3, H5Q_EXTERNAL_SLOT_FIELDS = 3 };

bool h5q_decode_externals(const h5q_address_space *space, h5q_cursor *c, h5q_arena *arena,
                          h5q_storage *storage);

#endif
