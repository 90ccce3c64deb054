/* Driver information (specification II.B): how a file is divided among several. */
#ifndef H5Q_CORE_FORMAT_DRIVER_INFO_H
#define H5Q_CORE_FORMAT_DRIVER_INFO_H

#include "core/format/address_space.h"

enum { H5Q_KINDS_OF_DATA = 6 };

typedef struct {
    uint64_t start, size;
    char pattern[256]; /* %s stands for the name that the file is opened by */
} h5q_multi_member;

typedef struct {
    h5q_driver driver;    /* family, multi, or 0 if the file names neither */
    uint64_t member_size; /* family */
    size_t member_count;  /* multi; the first holds the superblock */
    h5q_multi_member members[H5Q_KINDS_OF_DATA];
} h5q_driver_info;

/* Superblocks 0 and 1 point at a block, and later ones have a message in their extension. */
bool h5q_read_driver_block(const h5q_address_space *space, uint64_t address, h5q_driver_info *info,
                           h5q_error *err);
bool h5q_read_driver_message(const h5q_address_space *space, uint64_t extension, h5q_driver_info *info,
                             h5q_error *err);

/* libhdf5's default for a multi file: a member for each kind of data. Their sizes are given as 0. */
void h5q_default_multi_layout(h5q_driver_info *info);

#endif
