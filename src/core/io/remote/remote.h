/* Files on HTTP and S3. A file and those that it names share credentials, connections, one cache and one
 * bound on requests in flight. Any number of threads may call these at once, holding no lock.
 *
 * A store's `prefetch` only notes a plan. The first read that misses a planned extent fetches it together
 * with those planned around it, as many as the cache has room for, on threads that end with that read. */
#ifndef H5Q_CORE_IO_REMOTE_REMOTE_H
#define H5Q_CORE_IO_REMOTE_REMOTE_H

#include "core/io/store.h"

enum { H5Q_MOST_REQUESTS = 32 }; /* in flight at once */

typedef struct h5q_remote h5q_remote;

/* `name` is that of the first file. Nothing is requested yet. */
h5q_remote *h5q_open_remote(const char *name, const h5q_options *options, h5q_error *err);
/* Close its stores first. */
void h5q_close_remote(h5q_remote *remote);

/* Opening a name again costs no request, and gives the same version of the file. */
h5q_store *h5q_remote_store(h5q_remote *remote, const char *name, h5q_error *err);

/* Whether opening failed in the way that S3 also reports a missing key to those who may not list keys. */
bool h5q_is_denied_or_absent(const h5q_error *err);

/* See h5q_stop_requests. `remote` may be NULL. */
void h5q_set_remote_stopped(h5q_remote *remote, bool is_stopped);
void h5q_stop_all_clients(void);

/* Both are 0 if `remote` is NULL. */
void h5q_remote_traffic(h5q_remote *remote, uint64_t *requests, uint64_t *bytes);

#endif
