/* --exclude, for the commands that walk a file themselves. */
#ifndef H5Q_CLI_ARGS_EXCLUDE_H
#define H5Q_CLI_ARGS_EXCLUDE_H

#include "cli/args/options.h"
#include "core/base/memory.h"

/* `field` is the offset of an h5q_vector of const char *, which the command frees. */
#define EXCLUDE_OPTION(field)                                                                                \
    {                                                                                                        \
        0, "exclude", REQUIRED_VALUE, "GLOB",                                                                \
            "skip objects whose path or name fits, and all below them; may be repeated", add_string, field   \
    }

/* Whether one of the globs fits the link's name or its path, as in `diff` and `repack`. */
bool is_excluded(const h5q_vector *globs, const char *name, const char *escaped_path);

#endif
