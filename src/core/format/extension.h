/* The superblock extension (specification II.C): an object header of file-wide settings. */
#ifndef H5Q_CORE_FORMAT_EXTENSION_H
#define H5Q_CORE_FORMAT_EXTENSION_H

#include "core/format/address_space.h"

/* Damage is a warning and no failure. */
bool h5q_read_extension(h5q_address_space *space, uint64_t address, h5q_error *err);

#endif
