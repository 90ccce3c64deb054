/* Opening the file of a job that takes a name, or bytes that have none. */
#ifndef H5Q_TOOLKIT_JOB_INPUT_H
#define H5Q_TOOLKIT_JOB_INPUT_H

#include "core/base/arena.h"
#include "h5quill_toolkit.h"

/* `bytes` may be NULL. */
h5q_file *h5q_open_input(const char *name, const h5q_byte_source *bytes, const h5q_options *options,
                         h5q_error *err);
/* The same, in the manner of h5q_open_without_superblock. */
h5q_file *h5q_open_input_without_superblock(const char *name, const h5q_byte_source *bytes,
                                            const h5q_options *options, h5q_error *err);

/* A copy of the name for a report, in which a URL has lost its password and query. */
const char *h5q_name_to_show(const char *name, h5q_arena *arena, h5q_error *err);

#endif
