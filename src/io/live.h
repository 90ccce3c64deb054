/* A source for a file that another process may be writing. It caches nothing, as an old index node beside
 * a new header would hide chunks, and it shields its reader from writes that are half done. */
#ifndef H5Q_IO_LIVE_H
#define H5Q_IO_LIVE_H

#include "io/source.h"

/* Takes `inner`, and closes it on failure too. */
h5q_source *h5q_live_source(h5q_source *inner, h5q_error *err);

#endif
