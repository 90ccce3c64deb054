/* Patterns on the command line, in the notation of the shell. */
#ifndef H5Q_CLI_ARGS_GLOB_H
#define H5Q_CLI_ARGS_GLOB_H

#include <stdbool.h>

/* A name fits itself, even if it has brackets. `*` also matches a slash. */
bool fits_glob(const char *pattern, const char *name);

/* The same for an object's path, as h5q_open_object takes it. The pattern may leave out the first slash, and
 * may end in one. */
bool path_fits_glob(const char *pattern, const char *escaped_path);

#endif
