/* An HDF5 file on standard input. */
#ifndef H5Q_CLI_INPUT_STANDARD_INPUT_H
#define H5Q_CLI_INPUT_STANDARD_INPUT_H

#include "h5quill.h"

/* Afterwards standard input is a regular file, which a pipe has been copied to. */
bool make_input_seekable(h5q_error *error);

#endif
