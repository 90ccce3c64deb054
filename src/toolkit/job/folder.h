/* The data files in a folder, at any depth. */
#ifndef H5Q_TOOLKIT_JOB_FOLDER_H
#define H5Q_TOOLKIT_JOB_FOLDER_H

#include "core/base/memory.h"
#include "toolkit/job/progress.h"
#include "toolkit/text/text.h"

/* A file is taken for HDF5 by its contents, or because its extension says that it should be. */
typedef enum {
    H5Q_HDF5_FILES,
    H5Q_DATA_FILES /* also those of a kindred format that we cannot read, such as classic netCDF */
} h5q_wanted_files;

typedef struct {
    h5q_vector names;  /* of char *: paths from the folder, in the order of strcmp */
    h5q_vector faults; /* of h5q_error, each with the path of what could not be read in its text */
    uint64_t others;   /* the files that were not wanted */
} h5q_folder;

bool h5q_is_folder(const char *name);

/* Symbolic links are followed, except those to a folder that the walk is already in or below. It fails only
 * if memory runs out or the caller stops it; `progress` may be NULL. Free `folder` in any case. */
bool h5q_list_folder(const char *path, h5q_wanted_files wanted, h5q_progress *progress, h5q_folder *folder,
                     h5q_error *err);
void h5q_free_folder(h5q_folder *folder);

/* NULL past the last. */
const char *h5q_folder_name(const h5q_folder *folder, size_t index);

/* Replace `path` with that of a name in a folder, and return it. */
const char *h5q_join_path(h5q_textbuf *path, const char *folder, const char *name);

#endif
