/* Keeping an output from destroying an input. */
#ifndef H5Q_CLI_INPUT_OVERWRITE_H
#define H5Q_CLI_INPUT_OVERWRITE_H

#include <stdbool.h>

/* Whether `name` is, by any name, a regular file that holds `input` or a part of it. `input` is as on the
 * command line: it may be "-", or the name of a family, split, multi or onion file. */
bool would_overwrite_input(const char *name, const char *input);

/* The library guards an input that has a name, but cannot know the file behind "-". False after complaining.
 */
bool spares_standard_input(const char *name, const char *input);

/* Whether `name` is an HDF5 file, even a damaged one, or a netCDF file of any format. */
bool would_overwrite_hdf5(const char *name);

#endif
