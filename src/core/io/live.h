/* A store for a file that another process may be writing. It caches nothing, as an old index node beside
 * a new header would hide chunks, and it shields its reader from writes that are half done. */
#ifndef H5Q_CORE_IO_LIVE_H
#define H5Q_CORE_IO_LIVE_H

#include "core/io/store.h"

/* Takes `inner`, and closes it on failure too. */
h5q_store *h5q_live_store(h5q_store *inner, h5q_error *err);

#endif
