/* Link names inside a path. HDF5 forbids a slash in a name, but some writers store one, and a path then
 * has a backslash in front of it. No other byte is escaped, not even a backslash. */
#ifndef H5Q_CORE_MODEL_PATH_NAMES_H
#define H5Q_CORE_MODEL_PATH_NAMES_H

#include "h5quill.h"

/* The bytes before the first slash that is not escaped. */
size_t h5q_first_name_length(const char *path);

/* What follows the last slash that is not escaped. It is empty if the path ends with such a slash. */
const char *h5q_last_name(const char *path);

/* The path of the link called `name` in the group at `group_path`. Release it with free(). */
char *h5q_member_path(const char *group_path, const char *name, h5q_error *err);

/* The length of a name, with its slashes escaped if `escapes` is set. Unless `out` is NULL, that many bytes
 * are written there, with no NUL. */
size_t h5q_spell_name(const char *name, bool escapes, char *out);

void h5q_unescape_name(char *name);

#endif
