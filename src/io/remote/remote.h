/* Files on HTTP and S3. A file and those that it names share credentials, connections and one cache. */
#ifndef H5Q_IO_REMOTE_REMOTE_H
#define H5Q_IO_REMOTE_REMOTE_H

#include "io/store.h"

typedef struct h5q_remote h5q_remote;

/* `name` is that of the first file. Nothing is requested yet. */
h5q_remote *h5q_open_remote(const char *name, const h5q_options *options, h5q_error *err);
/* Close its stores first. */
void h5q_close_remote(h5q_remote *remote);

/* Opening a name again costs no request, and gives the same version of the file. */
h5q_store *h5q_remote_store(h5q_remote *remote, const char *name, h5q_error *err);

#endif
