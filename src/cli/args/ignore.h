/* --ignore: a value that marks a gap, such as a detector's mark for a dead pixel. */
#ifndef H5Q_CLI_ARGS_IGNORE_H
#define H5Q_CLI_ARGS_IGNORE_H

#include "cli/args/options.h"

/* An option's `apply` function, which adds a finite number's text to the h5q_vector at `field`. */
bool add_ignored(void *settings, const option *o, const char *value);

#endif
