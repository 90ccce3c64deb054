/* One version of one file on a server: redirects, retries, and the checks that a reply is what was asked
 * for. */
#ifndef H5Q_IO_REMOTE_RESOURCE_H
#define H5Q_IO_REMOTE_RESOURCE_H

#include "io/remote/transport.h"

#include <pthread.h>
#include <time.h>

typedef struct {
    h5q_transport *transport;
    const h5q_s3_settings *s3;
    char *url;
    /* From the first reply. */
    uint64_t size;
    bool ignores_ranges; /* so every request must be for all of it */
    char etag[H5Q_LONGEST_HEADER], modified[H5Q_LONGEST_HEADER];

    pthread_mutex_t lock; /* guards what follows */
    char *shortcut;       /* where redirects led last time, or NULL */
    h5q_error failure;    /* the latest, which is repeated for a while without asking the server */
    time_t failed_at;
} h5q_resource;

/* Ask for the first `*count` bytes, and set it to the number that came: fewer for a small file,
 * and up to `capacity` if the server sends it whole. */
h5q_resource *h5q_open_resource(h5q_transport *transport, const h5q_s3_settings *s3, const char *url,
                                uint8_t *buffer, size_t capacity, size_t *count, h5q_error *err);
void h5q_close_resource(h5q_resource *resource);

/* One range request. Any number of threads may call this at once. */
bool h5q_fetch_range(h5q_resource *resource, uint64_t offset, uint8_t *buffer, size_t count, h5q_error *err);

#endif
