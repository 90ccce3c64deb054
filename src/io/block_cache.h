/* A source that serves small reads from cached blocks of another, to spare a system call per header. */
#ifndef H5Q_IO_BLOCK_CACHE_H
#define H5Q_IO_BLOCK_CACHE_H

#include "io/source.h"

/* Takes `inner`, and closes it on failure too. */
h5q_source *h5q_cached_source(h5q_source *inner, h5q_error *err);

#endif
