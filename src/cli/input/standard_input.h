/* An HDF5 file on standard input. */
#ifndef H5Q_CLI_INPUT_STANDARD_INPUT_H
#define H5Q_CLI_INPUT_STANDARD_INPUT_H

#include "h5quill.h"

h5q_file *open_standard_input(const h5q_options *options, h5q_error *error);

#endif
