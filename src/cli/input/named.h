/* Finding what the command line names. For a name that does not exist, the message offers the nearest. */
#ifndef H5Q_CLI_INPUT_NAMED_H
#define H5Q_CLI_INPUT_NAMED_H

#include "cli/report/report.h"

/* These return NULL after reporting why. `path` names the attribute in messages. */
h5q_object *open_named(h5q_file *file, const char *path, reporter *r);
h5q_object *open_named_attribute(const h5q_object *owner, const char *name, const char *path, reporter *r);

/* If `path` looks like a slip for a path in the file, end the error with that one. */
void suggest_path(h5q_file *file, const char *path, h5q_error *error);
void add_suggestion(h5q_error *error, const char *name);

#endif
