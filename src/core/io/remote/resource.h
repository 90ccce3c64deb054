/* One version of one file on a server, and the checks that a reply is the part of it that was asked for. */
#ifndef H5Q_CORE_IO_REMOTE_RESOURCE_H
#define H5Q_CORE_IO_REMOTE_RESOURCE_H

#include "core/io/remote/client.h"

typedef struct {
    h5q_client *client;
    h5q_route route;
    /* From the first reply. */
    uint64_t size;
    bool ignores_ranges; /* so every request must be for all of it */
    char etag[H5Q_LONGEST_HEADER], modified[H5Q_LONGEST_HEADER];
} h5q_resource;

/* Ask for the first `*count` bytes, and set it to the number that came: perhaps fewer, and up to `capacity`
 * if the server sends the file whole. `url` must outlive the resource. */
h5q_resource *h5q_open_resource(h5q_client *client, const char *url, uint8_t *buffer, size_t capacity,
                                size_t *count, h5q_error *err);
void h5q_close_resource(h5q_resource *resource);

/* A hash of what marks its version, and of its first `count` bytes. */
uint64_t h5q_fingerprint(const h5q_resource *resource, const uint8_t *start, size_t count);

/* Any number of threads may call this at once. */
bool h5q_fetch_range(h5q_resource *resource, uint64_t offset, uint8_t *buffer, size_t count, h5q_error *err);

#endif
