/* The HDF5 files in a folder that is named on the command line. */
#ifndef H5Q_CLI_INPUT_FOLDER_H
#define H5Q_CLI_INPUT_FOLDER_H

#include "toolkit/job/folder.h"

/* "-" is standard input, whatever else has that name. */
bool is_folder(const char *name);

/* What cannot be read is complained of, and stays in the result's `faults`. */
h5q_folder list_hdf5_files(const char *path);

#endif
