/* Zeros that an accident left in a file, as a failed disk, a crash or a broken download does. Values without
 * a checksum read as zeros there, with no fault. */
#ifndef H5Q_TOOLKIT_RECOVER_ZEROS_H
#define H5Q_TOOLKIT_RECOVER_ZEROS_H

#include "toolkit/recover/inventory.h"

/* A sound file may end with this much padding, or of a heap or an index node that is mostly empty. */
enum { H5Q_LONGEST_SLACK = 4096 };

/* Set the assessor's `zeroed` extents from its faults. A stretch of zeros is known to be damage when
 * something that can be verified has been lost in it. */
bool h5q_find_zeroed_extents(inventory *all);

/* The offset of the first of the zeros that end at `offset`. */
uint64_t h5q_start_of_zeros(h5q_store *store, uint64_t offset, h5q_progress *progress, h5q_error *err);

/* The number of bytes from `zeros_start` to the end of the file, if those zeros pass for values and are more
 * than slack; else 0. A download leaves such zeros when it takes its space first and then stops. */
uint64_t h5q_count_zeros_in_values(const inventory *all, uint64_t zeros_start);

#endif
