/* --slice, and how the commands go through the part that it selects. */
#ifndef H5Q_CLI_ARGS_SLICE_H
#define H5Q_CLI_ARGS_SLICE_H

#include "cli/args/options.h"
#include "toolkit/decode/slice.h"

/* An option's `apply` function, which checks the notation and stores it as the string at `field`. */
bool set_slice(void *settings, const option *o, const char *value);

/* The array's coordinates, `rank` in all, of the slice's ordinal-th element. */
void slice_coordinates(const slice *s, unsigned rank, uint64_t ordinal, uint64_t *coordinates);

#endif
