/* Free-space managers (specification III.H). Only writers use them, so they are verified but not read. */
#ifndef H5Q_CORE_FORMAT_FREE_SPACE_H
#define H5Q_CORE_FORMAT_FREE_SPACE_H

#include "core/base/damage.h"
#include "core/format/address_space.h"

/* These step over faults into `damage`. */

/* The manager at `address`, if that is defined. */
bool h5q_verify_free_space(const h5q_address_space *space, uint64_t address, h5q_damage *damage,
                           h5q_error *err);
/* The managers that a file space `message` of the superblock extension lists. */
bool h5q_verify_file_space(const h5q_address_space *space, h5q_cursor *message, h5q_damage *damage);

#endif
