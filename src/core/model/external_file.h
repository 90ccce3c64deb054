/* Finding the other files that a file names, in the order that libhdf5 searches. A remote file has
 * only one place to look: beside its URL. */
#ifndef H5Q_CORE_MODEL_EXTERNAL_FILE_H
#define H5Q_CORE_MODEL_EXTERNAL_FILE_H

#include "core/model/file.h"

typedef enum { H5Q_FOR_LINK, H5Q_FOR_VIRTUAL, H5Q_FOR_REFERENCE } h5q_purpose;

/* Takes a use of the file. Fails with H5Q_NOT_FOUND if it is in none of the places. */
h5q_file *h5q_open_external_file(const h5q_file *from, const char *name, h5q_purpose purpose, h5q_error *err);

/* A file of external raw data. */
h5q_store *h5q_open_raw_file(const h5q_file *from, const char *name, h5q_error *err);
/* Whether a file of this name lies beside `from`, and is not the one that h5q_open_raw_file takes. */
bool h5q_passes_over_raw_file(const h5q_file *from, const char *name);

#endif
