/* Working out what a lost superblock said, from the structures that remain. */
#ifndef H5Q_TOOLKIT_RECOVER_GUESS_H
#define H5Q_TOOLKIT_RECOVER_GUESS_H

#include "core/format/address_space.h"
#include "toolkit/recover/marks.h"

/* Find the marks of the whole file, and correct the space by them. Unless it `has_superblock`, that is its
 * base, its widths and what its extension says. Its root becomes the group that is in the root's place, if
 * one is. False with no error if the marks make no HDF5 file under any guess. */
bool guess_lost_parts(h5q_address_space *space, bool has_superblock, h5q_vector *marks, h5q_error *err);

#endif
