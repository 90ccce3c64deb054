/* Opening the files that a command changes. A function that fails has reported why. */
#ifndef H5Q_CLI_INPUT_EDITING_H
#define H5Q_CLI_INPUT_EDITING_H

#include "cli/report/report.h"
#include "h5quill_edit.h"
#include "h5quill_toolkit.h"

h5q_file *open_to_change(reporter *r, const h5q_options *settings, h5q_edit_mode mode,
                         h5q_edit_options options);
/* Close the file. It commits, unless `error` tells that the change has failed. */
bool commit_or_abandon(reporter *r, h5q_file *file, h5q_error *error);

/* A copy from one file into another, which may be new or the same one. */
typedef struct {
    const char *input, *output;
    const h5q_options *settings;
    h5q_edit_options if_new;
    /* `options` has the progress meter, and may be changed. */
    bool (*copy)(void *context, h5q_file *source, h5q_file *target, h5q_copy_options *options,
                 h5q_error *err);
    void *context;
} copy_between_files;

/* After a failure the output is as it was. */
bool run_copy(const copy_between_files *job);

#endif
