/* The HDF5 files in a folder that is named on the command line. */
#ifndef H5Q_CLI_INPUT_FOLDER_H
#define H5Q_CLI_INPUT_FOLDER_H

#include "core/base/memory.h"
#include "toolkit/text/text.h"

typedef struct {
    h5q_vector names; /* of char *: paths from the folder, in the order of strcmp */
    uint64_t others;  /* the files that are not HDF5 */
    bool is_whole;    /* every folder could be read */
} folder_listing;

bool is_folder(const char *name);

/* The files at any depth that are HDF5, or whose extension says that they should be. Symbolic links are
 * followed to files but not to folders. A folder that cannot be read is complained of. */
folder_listing list_hdf5_files(const char *folder);
void free_folder_listing(folder_listing *listing);

/* NULL past the last. */
const char *listed_name(const folder_listing *listing, size_t index);

/* Replace `path` with that of a name in a folder, and return it. */
const char *join_path(h5q_textbuf *path, const char *folder, const char *name);

#endif
