/* Keeping an output from destroying an input. */
#ifndef H5Q_CLI_INPUT_OVERWRITE_H
#define H5Q_CLI_INPUT_OVERWRITE_H

#include <stdbool.h>

/* Whether `output` is, by any name, a regular file that holds `input` or a part of it. `input` is as on the
 * command line: it may be "-", or the name of a family, split, multi or onion file. */
bool would_overwrite_input(const char *output, const char *input);

/* Any HDF5 file may be an input too, as the target of a link or the source of a virtual dataset. */
bool would_overwrite_hdf5(const char *output);

#endif
