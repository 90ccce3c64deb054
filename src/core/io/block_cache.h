/* A store that serves small reads from cached blocks of another, to spare a system call per header. */
#ifndef H5Q_CORE_IO_BLOCK_CACHE_H
#define H5Q_CORE_IO_BLOCK_CACHE_H

#include "core/io/store.h"

/* Takes `inner`, and closes it on failure too. */
h5q_store *h5q_cached_store(h5q_store *inner, h5q_error *err);

#endif
