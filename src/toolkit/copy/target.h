/* The HDF5 file that a job makes from an input. It replaces a file only on request, and never one that holds
 * some of the input. It is open to no more users than the input is. Errors name the file. */
#ifndef H5Q_TOOLKIT_COPY_TARGET_H
#define H5Q_TOOLKIT_COPY_TARGET_H

#include "toolkit/copy/guard.h"
#include "toolkit/copy/output.h"

typedef struct {
    const char *name;
    h5q_writer *writer;
    h5q_guard guard; /* tell it of every file that the input names */
} h5q_target;

/* `input` is the input's path or URL, or empty if it has none. Of its `options`, `threads` and `no_external`
 * apply. `name` must outlive the target. Close the target even if this fails. */
bool h5q_start_target(h5q_target *target, const char *name, bool force, const char *input,
                      const h5q_options *options, h5q_error *err);
/* Fail if the guard refuses, from what it has been told so far. */
bool h5q_check_target(h5q_target *target, h5q_error *err);
/* Check once more, and give the file its name. */
bool h5q_finish_target(h5q_target *target, h5q_error *err);
/* Accepts a zeroed target. */
void h5q_close_target(h5q_target *target);

/* Put the file's name in front of an error of its writer. Returns false. */
bool h5q_blame_target(const h5q_target *target, h5q_error *err);

h5q_copy_output h5q_output_of(const h5q_target *target);

#endif
