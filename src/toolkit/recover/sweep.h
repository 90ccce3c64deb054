/* Passing over a file's bytes in search of structures. */
#ifndef H5Q_TOOLKIT_RECOVER_SWEEP_H
#define H5Q_TOOLKIT_RECOVER_SWEEP_H

#include "core/format/marks.h"
#include "core/io/extents.h"
#include "toolkit/job/progress.h"

typedef struct {
    h5q_store *store;
    h5q_vector skipped; /* merged extents in which there is nothing to find */
    h5q_progress *progress;
    h5q_error *err;
} h5q_sweep;

/* Takes `count` bytes from `offset`. H5Q_LOOKAHEAD more follow them, which are zeros past the end of the
 * file. */
typedef void window_fn(void *context, uint64_t offset, const uint8_t *bytes, size_t count);
bool h5q_sweep_file(const h5q_sweep *sweep, window_fn *look, void *context);

/* Append the file's marks in the order of their offsets. */
bool h5q_find_marks(const h5q_sweep *sweep, h5q_vector *marks);

/* Drop the marks inside HDF5 files that are stored in this one, whose own superblock is at `base`. Later
 * sweeps skip those files. */
void h5q_drop_embedded_marks(h5q_sweep *sweep, uint64_t base, h5q_vector *marks);

#endif
