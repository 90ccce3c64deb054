/* The superblock (specification II.A). */
#ifndef H5Q_FORMAT_SUPERBLOCK_H
#define H5Q_FORMAT_SUPERBLOCK_H

#include "format/driver_info.h"

/* Find and decode the superblock of v->store, and its extension, into the rest of `v`. */
bool h5q_read_superblock(h5q_address_space *v, h5q_error *err);

/* What decides how a file is to be opened. */
typedef struct {
    bool left_open, is_short;
    h5q_driver_info driver;
} h5q_preview;

/* `store` is the file that holds the superblock. On failure, `preview` has what was found until then. */
bool h5q_preview_superblock(h5q_store *store, const h5q_options *options, h5q_preview *preview,
                            h5q_error *err);

#endif
