/* Link names inside a path. HDF5 forbids a slash in a name, but some writers store one, and a path then
 * has a backslash in front of it. No other byte is escaped, not even a backslash. */
#ifndef H5Q_CORE_MODEL_PATH_NAMES_H
#define H5Q_CORE_MODEL_PATH_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes before the first slash that is not escaped. */
size_t h5q_first_name_length(const char *path);

/* The length of a name, with its slashes escaped if `escapes` is set. Unless `out` is NULL, that many bytes
 * are written there, with no NUL. */
size_t h5q_spell_name(const char *name, bool escapes, char *out);

void h5q_unescape_name(char *name);

#endif
