/* Finding the other files that a file names, in the order that libhdf5 searches. A remote file has
 * only one place to look: beside its URL. */
#ifndef H5Q_CORE_MODEL_EXTERNAL_FILE_H
#define H5Q_CORE_MODEL_EXTERNAL_FILE_H

#include "core/model/file.h"

typedef enum { H5Q_FOR_LINK, H5Q_FOR_VIRTUAL, H5Q_FOR_REFERENCE } h5q_purpose;

/* Takes a use of the file. Fails with H5Q_NOT_FOUND if it is in none of the places. */
h5q_file *h5q_open_external_file(const h5q_file *from, const char *name, h5q_purpose purpose, h5q_error *err);

/* Which was taken, if the current folder and the naming file's folder each have a file of that name. */
typedef enum { H5Q_RAW_ONLY_ONE, H5Q_RAW_IN_CURRENT_FOLDER, H5Q_RAW_BESIDE_FILE } h5q_raw_choice;

/* A file of external raw data. Unless the options trust `from`, it must lie in the folder of `from` or under
 * HDF5_EXTFILE_PREFIX; any other fails with H5Q_CAUSE_OUTSIDE_FOLDER. */
h5q_store *h5q_open_raw_file(const h5q_file *from, const char *name, h5q_raw_choice *choice, h5q_error *err);
/* The same file, made if it is missing, as a descriptor for reading and writing; or -1. */
int h5q_open_raw_file_to_write(const h5q_file *from, const char *name, h5q_error *err);

#endif
