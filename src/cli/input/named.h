/* Finding the object that the PATH after a FILE names. */
#ifndef H5Q_CLI_INPUT_NAMED_H
#define H5Q_CLI_INPUT_NAMED_H

#include "cli/report/report.h"

/* NULL after reporting why. For a path that does not exist, the message says what may have been meant. */
h5q_object *open_named(h5q_file *file, const char *path, reporter *r);

/* The same, but PATH@NAME is an attribute, unless an object has that very path. */
h5q_object *open_named_or_attribute(h5q_file *file, const char *path, reporter *r);

#endif
