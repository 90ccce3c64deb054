/* Working out what a lost superblock said, from the structures that remain. */
#ifndef H5Q_TOOLKIT_RECOVER_GUESS_H
#define H5Q_TOOLKIT_RECOVER_GUESS_H

#include "core/format/address_space.h"
#include "toolkit/recover/sweep.h"

/* Find the marks of the whole file, and correct the address space by them. Without a superblock, that means
 * its base, the widths of its offsets and lengths, and what its extension says. If a group lies where the
 * root belongs, it becomes the root. False with no error if the marks make no HDF5 file under any guess. */
bool h5q_guess_lost_parts(h5q_address_space *space, bool has_superblock, h5q_vector *marks,
                          h5q_progress *progress, h5q_error *err);

#endif
