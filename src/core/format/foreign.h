/* Naming the format of a file that is not HDF5. */
#ifndef H5Q_CORE_FORMAT_FOREIGN_H
#define H5Q_CORE_FORMAT_FOREIGN_H

#include "core/io/store.h"

/* Record why a store without an HDF5 signature cannot be read. */
void h5q_reject_foreign(h5q_store *store, h5q_error *err);

enum { H5Q_FOREIGN_MAGIC_SIZE = 32 };

/* What a file that starts so is, if it is data that could be mistaken for HDF5; otherwise NULL. */
const char *h5q_describe_foreign(const char start[H5Q_FOREIGN_MAGIC_SIZE]);

#endif
