/* Patterns for names, in the notation of the shell. */
#ifndef H5Q_TOOLKIT_TEXT_GLOB_H
#define H5Q_TOOLKIT_TEXT_GLOB_H

#include "h5quill.h"

/* A name fits itself, even if it has brackets. `*` also matches a slash. */
bool h5q_fits_glob(const char *pattern, const char *name);

/* The same for an object's path, as h5q_open_object takes it. The pattern may leave out the first slash, and
 * may end in one. `err` is set if memory runs out. */
bool h5q_path_fits_glob(const char *pattern, const char *escaped_path, h5q_error *err);

#endif
