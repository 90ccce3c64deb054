/* The files on disk that a name in an HDF5 file may stand for. Unlike the reader's search, this one opens
 * nothing, so it also finds a file that is damaged or that the options forbid reading. */
#ifndef H5Q_TOOLKIT_COPY_NAMED_FILES_H
#define H5Q_TOOLKIT_COPY_NAMED_FILES_H

#include "core/base/error.h"

#include <sys/stat.h>

/* How a file names another. */
typedef enum { H5Q_LINKED_FILE, H5Q_SOURCE_FILE, H5Q_RAW_DATA_FILE } h5q_file_use;

typedef struct {
    const char *folder; /* where it was found: empty or with a slash at its end */
    const char *name;   /* the part of the stored name that was sought there */
    const char *path;   /* of the file, which is one of many if the name is a pattern */
    struct stat status;
} h5q_found_file;

/* Returning false ends the search. */
typedef bool h5q_found_file_fn(void *context, const h5q_found_file *found);

/* Visit every file that `name` may mean in the file at the path `from`, in the order of libhdf5's search. */
void h5q_find_named_files(const char *from, const char *name, h5q_file_use use, h5q_found_file_fn *visit,
                          void *context, h5q_error *err);

/* Visit the file that h5q_open would find under `name`, and the parts of a family, split, multi or onion file
 * of that name. */
void h5q_find_parts(const char *name, h5q_found_file_fn *visit, void *context, h5q_error *err);
/* Whether `file` is one of those. True as well if memory runs out. */
bool h5q_is_part_of(const struct stat *file, const char *name, h5q_error *err);

static inline bool h5q_is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The length of the folder at the start of a path, with its slash. */
int h5q_folder_length(const char *path);

#endif
