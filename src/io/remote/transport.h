/* One HTTP request and its reply. This is all that the library knows of libcurl. */
#ifndef H5Q_IO_REMOTE_TRANSPORT_H
#define H5Q_IO_REMOTE_TRANSPORT_H

#include "io/remote/location.h"

/* Keeps connections open between requests, for any number of threads. */
typedef struct h5q_transport h5q_transport;

typedef struct {
    const char *url;
    const h5q_s3_settings *signer; /* NULL for an anonymous request */
    uint64_t offset, count;        /* the range to ask for */
    uint8_t *buffer;
    size_t capacity; /* a longer body is cut off */
} h5q_http_request;

enum { H5Q_LONGEST_HEADER = 256 };

/* Absent headers are empty. */
typedef struct {
    const char *failure; /* why the exchange broke off, in words that quote no URL; or NULL */
    bool may_pass;       /* such a failure is often gone on the next try */
    long status, retry_after;
    size_t received;
    bool overflowed;
    char *redirect; /* an absolute URL for the caller to free, or NULL */
    char range[H5Q_LONGEST_HEADER], etag[H5Q_LONGEST_HEADER], modified[H5Q_LONGEST_HEADER];
    char bucket_region[H5Q_LONGEST_HEADER];
    char complaint[512]; /* the start of the body that came with an error */
} h5q_http_reply;

h5q_transport *h5q_open_transport(bool is_s3, h5q_error *err);
void h5q_close_transport(h5q_transport *transport);

/* False only if the request could not be prepared. */
bool h5q_exchange(h5q_transport *transport, const h5q_http_request *request, h5q_http_reply *reply,
                  h5q_error *err);

#endif
