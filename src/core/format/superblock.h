/* The superblock (specification II.A). After the signature (8) and the version (1) come:
 *
 *     versions 0 and 1  versions of free space and of the root's entry (1 each), reserved (1), version of
 *                       shared headers (1), O (1), L (1), reserved (1), group leaf K (2), group node K (2),
 *                       flags (4), in version 1 chunk node K (2) and reserved (2), base (O), free space (O),
 *                       end of file (O), driver information (O), the root's symbol table entry
 *     versions 2 and 3  O (1), L (1), flags (1), base (O), extension (O), end of file (O), the root's
 *                       object header (O), checksum (4) */
#ifndef H5Q_CORE_FORMAT_SUPERBLOCK_H
#define H5Q_CORE_FORMAT_SUPERBLOCK_H

#include "core/format/driver_info.h"

#define H5Q_FILE_SIGNATURE "\x89HDF\r\n\x1a\n"
enum { H5Q_FILE_SIGNATURE_SIZE = 8, H5Q_SMALLEST_USER_BLOCK = 512, H5Q_NEWEST_SUPERBLOCK = 3 };
enum { H5Q_OPEN_FOR_WRITING = 0x01, H5Q_FILE_IS_CONSISTENT = 0x02, H5Q_OPEN_FOR_SWMR = 0x04 };

/* What holds unless the superblock or its extension says otherwise. */
enum {
    H5Q_DEFAULT_GROUP_LEAF_K = 4,
    H5Q_DEFAULT_GROUP_NODE_K = 16,
    H5Q_DEFAULT_CHUNK_NODE_K = 32,
    H5Q_DEFAULT_SPACE_THRESHOLD = 1,
    H5Q_DEFAULT_SPACE_PAGE_SIZE = 4096
};

enum { H5Q_SMALLEST_PAGE = 512, H5Q_LARGEST_PAGE = 1 << 30 };
enum { H5Q_SWMR_SUPERBLOCK = 3 }; /* the first version with which libhdf5 writes in SWMR mode */
enum { H5Q_PAGED_STRATEGY = 1 };  /* among those of h5q_file_info */

/* Sound files have up to this many bytes after their recorded end. */
enum { H5Q_LONGEST_PADDING = 512 };

/* Older superblocks have no flag for being open, but their end is recorded only by a flush or a close. */
static inline bool h5q_seems_unclosed(const h5q_address_space *space) {
    return space->info.left_open ||
           space->info.size > h5q_add(space->info.expected_size, H5Q_LONGEST_PADDING);
}

/* Find and decode the superblock of space->store, and its extension, into the rest of `space`. */
bool h5q_read_superblock(h5q_address_space *space, h5q_error *err);

/* Fill in what most superblocks say, for a file that has lost its own. The root's address is undefined. */
void h5q_assume_superblock(h5q_address_space *space);

/* Whether the superblock says at this moment that a SWMR writer has the file. */
bool h5q_has_swmr_writer(const h5q_address_space *space);

/* What decides how a file is to be opened. */
typedef struct {
    bool left_open, has_swmr_writer, is_short;
    h5q_driver_info driver;
} h5q_preview;

/* `store` is the file that holds the superblock. On failure, `preview` has what was found until then. */
bool h5q_preview_superblock(h5q_store *store, const h5q_options *options, h5q_preview *preview,
                            h5q_error *err);

#endif
