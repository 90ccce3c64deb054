/* Stored selections, as region references and virtual datasets use them. Each starts with 4 bytes of kind
 * and 4 of version. W is the width of the numbers that follow the rank.
 *
 *     none or all, 1   8 reserved
 *     points, 1        4 reserved, 4 length, 4 rank, the points with W = 4
 *     points, 2        1 W, 4 rank, the points
 *     hyperslab, 1     4 reserved, 4 length, 4 rank, the blocks with W = 4
 *     hyperslab, 2     1 flags, 4 length, 4 rank, the ranges with W = 8
 *     hyperslab, 3     1 flags, 1 W, 4 rank, the ranges if it is regular, or else the blocks
 *
 * Points are a count and their coordinates. Blocks are a count, and the first and last coordinates of each.
 * Ranges are a start, stride, count and block for each dimension. The length counts from the rank on. */
#ifndef H5Q_CORE_FORMAT_REGION_H
#define H5Q_CORE_FORMAT_REGION_H

#include "core/base/arena.h"
#include "core/base/cursor.h"

enum { H5Q_STORED_NONE, H5Q_STORED_POINTS, H5Q_STORED_HYPERSLAB, H5Q_STORED_ALL };
enum { H5Q_STORED_IS_REGULAR = 0x01 };
enum { H5Q_SELECTION_1_RESERVED = 4, H5Q_WHOLE_SELECTION_RESERVED = 8, H5Q_SMALLEST_SELECTION = 16 };

bool h5q_decode_region(h5q_cursor *c, h5q_arena *arena, h5q_region *region);

#endif
