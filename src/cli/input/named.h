/* Finding the object that the PATH after a FILE names. */
#ifndef H5Q_CLI_INPUT_NAMED_H
#define H5Q_CLI_INPUT_NAMED_H

#include "cli/report/report.h"

/* NULL after reporting why. For a path that does not exist, the message says what may have been meant. */
h5q_object *open_named(h5q_file *file, const char *path, reporter *r);

/* The same, but PATH@NAME is an attribute, unless an object has that very path. */
h5q_object *open_named_or_attribute(h5q_file *file, const char *path, reporter *r);

/* Open PATH@NAME as an attribute, and point `name` at the NAME in it. If no @ follows the path of an object,
 * this returns NULL and leaves `error` as it is. */
h5q_object *open_attribute_at(h5q_file *file, const char *path, const char **name, h5q_error *error);

#endif
