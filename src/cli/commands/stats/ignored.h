/* The values that --ignore leaves out, such as a detector's mark for a dead pixel. */
#ifndef H5Q_CLI_COMMANDS_STATS_IGNORED_H
#define H5Q_CLI_COMMANDS_STATS_IGNORED_H

#include "cli/commands/stats/binary.h"
#include "core/base/memory.h"

/* The numbers that add_ignored collected, as one type would store them. Release `values` with free(). */
typedef struct {
    binary *values;
    size_t count;
} ignored_values;

/* A float takes the nearest value that it has. A number that the type cannot hold matches nothing. */
ignored_values ignored_in_type(const h5q_vector *numbers, const h5q_type *type);

/* Take the ignored values out of the batch, and return how many there were. */
size_t drop_ignored(const ignored_values *ignored, binary_batch *batch);

#endif
