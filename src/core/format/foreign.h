/* Naming the format of a file that is not HDF5. */
#ifndef H5Q_CORE_FORMAT_FOREIGN_H
#define H5Q_CORE_FORMAT_FOREIGN_H

#include "core/io/store.h"

/* Record why a store without an HDF5 signature cannot be read. */
void h5q_reject_foreign(h5q_store *store, h5q_error *err);

#endif
