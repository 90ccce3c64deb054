/* Blanks: stretches of zeros that an accident left, as a failed disk, a crash or a broken download does.
 * Values without a checksum would read as zeros there. A stretch of zeros is known to be a blank when
 * something that can be verified has been lost in it. */
#ifndef H5Q_TOOLKIT_RECOVER_BLANKS_H
#define H5Q_TOOLKIT_RECOVER_BLANKS_H

#include "toolkit/recover/inventory.h"

/* Set the assessor's blanks from its faults. */
bool find_blanks(inventory *all, h5q_error *err);

/* The offset of the first of the zeros that end at `offset`. */
uint64_t start_of_zeros(h5q_store *store, uint64_t offset, h5q_error *err);

#endif
