/* The HDF5 file that a command makes, which must not take the place of anything that the command reads. */
#ifndef H5Q_CLI_INPUT_NEW_HDF5_H
#define H5Q_CLI_INPUT_NEW_HDF5_H

#include "toolkit/copy/copy.h"

typedef struct {
    const char *name;
    h5q_writer *writer;
    bool replaces;        /* a file has the name already, */
    uint64_t identity[2]; /* with this device and inode */
    bool is_input;        /* that file has turned out to be one that the input names */
} new_hdf5;

/* `input` is as on the command line. `force` lets any other file be replaced, and `threads` may be 0. False
 * after complaining. Close it either way. */
bool start_new_hdf5(new_hdf5 *out, const char *name, const char *input, bool force, unsigned threads);

/* Take note of a file that the input names, as a copier's `meet_file` tells of it. */
void spare_named_file(new_hdf5 *out, const h5q_file *from, const char *name, h5q_file_use use);

/* `input` is NULL unless it is an HDF5 file. False after complaining. */
bool finish_new_hdf5(new_hdf5 *out, const h5q_file *input);
void close_new_hdf5(new_hdf5 *out);

/* Complain of a failure of the writer, and return false. */
bool complain_of_writing(const new_hdf5 *out, const h5q_error *error);

#endif
