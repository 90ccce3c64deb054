/* A file that has no name until it is complete and synced, so that a kill or a full disk leaves nothing.
 * Its errors give the cause alone; the caller says which file. */
#ifndef H5Q_CORE_IO_NEW_FILE_H
#define H5Q_CORE_IO_NEW_FILE_H

#include "core/base/error.h"

#include <sys/types.h>

enum { H5Q_ANYONE_READS_AND_WRITES = 0666 }; /* which the umask then restricts */

typedef struct {
    int descriptor; /* for reading and writing */
    char *name;     /* to be */
    char *folder;
    bool may_replace;
    bool skips_sync; /* may be set before publishing, if the file need not survive a power cut */

    mode_t permissions; /* those of the file that is replaced; or else the most that the umask may leave */
    bool has_predecessor;
    uid_t owner; /* this and the rest are of the file that is replaced */
    gid_t group;
    void *acl;
    size_t acl_size;
} h5q_new_file;

/* A file that is replaced passes on its permissions, ACL, group and, if the user may give files away, owner.
 * A symbolic link to it then leads to the result. Close the file even if this fails. */
bool h5q_start_new_file(h5q_new_file *file, const char *name, bool may_replace, h5q_error *err);
/* Give nobody access that the file at `model` denies them, as befits a copy of it. This has no effect on a
 * file that replaces another. */
void h5q_restrict_new_file(h5q_new_file *file, const char *model);
bool h5q_publish_new_file(h5q_new_file *file, h5q_error *err);
/* Make the name of a published file survive a power cut. */
void h5q_sync_folder(const h5q_new_file *file);
void h5q_close_new_file(h5q_new_file *file);

/* The descriptor of another nameless file in the same folder, or -1. */
int h5q_open_scratch_file(const h5q_new_file *beside, h5q_error *err);

bool h5q_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size, h5q_error *err);
/* What lies past the end reads as zeros. */
bool h5q_read_back(int descriptor, uint64_t offset, void *bytes, size_t size, h5q_error *err);
bool h5q_resize_file(int descriptor, uint64_t size, h5q_error *err);

/* Move the file's `size` bytes up by `distance`, leaving anything before them. Some file systems do that
 * without copying if the distance is a multiple of H5Q_FILE_BLOCK. */
enum { H5Q_FILE_BLOCK = 4096 };
bool h5q_shift_file(int descriptor, uint64_t size, uint64_t distance, h5q_error *err);

#endif
