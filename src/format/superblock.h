/* The superblock (specification II.A). */
#ifndef H5Q_FORMAT_SUPERBLOCK_H
#define H5Q_FORMAT_SUPERBLOCK_H

#include "format/volume.h"

/* Find and decode the superblock of v->source, and its extension, into the rest of `v`. */
bool h5q_read_superblock(h5q_volume *v, h5q_error *err);

#endif
