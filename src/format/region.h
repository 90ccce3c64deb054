/* Stored selections, as region references and virtual datasets use them. */
#ifndef H5Q_FORMAT_REGION_H
#define H5Q_FORMAT_REGION_H

#include "base/arena.h"
#include "base/cursor.h"

bool h5q_decode_region(h5q_cursor *c, h5q_arena *arena, h5q_region *region);

#endif
