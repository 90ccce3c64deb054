/* Keeping an output from replacing a file that holds some of the input: one that the input names as the
 * target of an external link, as a virtual source or as external raw data, or that such a file names in turn.
 * The guard goes by where files lie and not by what was read, so damage, --only and --no-external hide
 * nothing from it. It does no work unless the output exists. */
#ifndef H5Q_TOOLKIT_COPY_GUARD_H
#define H5Q_TOOLKIT_COPY_GUARD_H

#include "core/base/map.h"
#include "core/base/memory.h"

#include <sys/stat.h>

typedef struct h5q_guard {
    bool is_active;
    struct stat output;
    bool no_external;  /* no named file may be opened, so none can be shown to be harmless */
    h5q_map met;       /* the device and inode of each file that was or will be searched */
    h5q_vector queue;  /* of char *: the paths of the files that are still to be searched */
    h5q_error refusal; /* why the output may not be replaced, once that is known */
} h5q_guard;

/* `output` is NULL unless there is a file to replace. `input` is the input's path, or empty if it has none.
 */
void h5q_start_guard(h5q_guard *guard, const struct stat *output, const char *input, bool no_external);
void h5q_free_guard(h5q_guard *guard);

/* Take note of the files that a dataset or a link names. `from` is the path of the file that holds it. */
void h5q_guard_storage(h5q_guard *guard, const char *from, const h5q_storage *storage);
void h5q_guard_link(h5q_guard *guard, const char *from, const h5q_entry *link);
/* The same for every dataset and link of a file. */
void h5q_guard_file(h5q_guard *guard, h5q_file *file);

/* Search the files noted so far for the names of further ones. Fails if the output is among them all. */
bool h5q_check_guard(h5q_guard *guard, h5q_error *err);

/* All of that in one call, for an output that exists. One that is not HDF5, such as an earlier export, can
 * only be raw data, and --no-external keeps it only if `input` itself names it. */
bool h5q_check_output(h5q_file *input, const struct stat *output, bool is_hdf5, h5q_error *err);

#endif
