/* The dataspace message (specification IV.A.2.b). */
#ifndef H5Q_FORMAT_MESSAGE_DATASPACE_H
#define H5Q_FORMAT_MESSAGE_DATASPACE_H

#include "base/arena.h"
#include "base/cursor.h"

bool h5q_decode_dataspace(h5q_cursor *c, h5q_arena *arena, h5q_shape *shape);

#endif
