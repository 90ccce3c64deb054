/* The external data files message (specification IV.A.2.h). */
#ifndef H5Q_FORMAT_MESSAGE_EXTERNAL_H
#define H5Q_FORMAT_MESSAGE_EXTERNAL_H

#include "base/arena.h"
#include "format/address_space.h"

bool h5q_decode_externals(const h5q_address_space *v, h5q_cursor *c, h5q_arena *arena, h5q_storage *storage);

#endif
