/* The names of a file's members. Their patterns look like printf formats, but come from users and files,
 * so printf never sees them. Release a name with free. */
#ifndef H5Q_CORE_MODEL_MEMBER_NAMES_H
#define H5Q_CORE_MODEL_MEMBER_NAMES_H

#include "core/base/error.h"

/* Fails with H5Q_INVALID unless the pattern has exactly one integer conversion, such as %05d. */
char *h5q_family_member_name(const char *pattern, unsigned number, h5q_error *err);

/* The pattern must be %s and a suffix, so that a file cannot make us read one that is not its own. */
char *h5q_multi_member_name(const char *pattern, const char *name, h5q_error *err);

#endif
