/* One HTTP request and its reply. This is all that the library knows of libcurl. */
#ifndef H5Q_CORE_IO_REMOTE_TRANSPORT_H
#define H5Q_CORE_IO_REMOTE_TRANSPORT_H

#include "core/io/remote/location.h"
#include "core/io/remote/stopping.h"

/* Keeps connections open between requests, for any number of threads. */
typedef struct h5q_transport h5q_transport;

typedef struct {
    uint64_t offset, count; /* the bytes to ask for */
    uint8_t *buffer;
    size_t capacity; /* a longer body is cut off */
} h5q_http_range;

/* What is NULL is not sent. */
typedef struct {
    const char *url;
    bool keeps_dots; /* "/./" and "/../" in its path are part of a name */
    h5q_http_range range;
    const h5q_s3_settings *signer;
    const char *region; /* to sign for */
    bool requester_pays;
    const char *bearer_token;
    const char *netrc;   /* the file in which to look up the host */
    const char *cookies; /* from an earlier reply; each goes only where it belongs */
    bool omits_token;    /* the user gave one, but it would travel in clear */
    h5q_stopping *stopping;
} h5q_http_request;

enum {
    H5Q_HTTP_WHOLE = 200,
    H5Q_HTTP_PARTIAL = 206,
    H5Q_HTTP_MOVED = 301,
    H5Q_HTTP_MOVED_FOR_NOW = 307,
    H5Q_HTTP_BAD_REQUEST = 400,
    H5Q_HTTP_UNAUTHORIZED = 401,
    H5Q_HTTP_FORBIDDEN = 403,
    H5Q_HTTP_NOT_FOUND = 404,
    H5Q_HTTP_TIMEOUT = 408,
    H5Q_HTTP_GONE = 410,
    H5Q_HTTP_BAD_RANGE = 416,
    H5Q_HTTP_TOO_MANY = 429,
    H5Q_HTTP_SERVER_ERROR = 500
};

enum { H5Q_LONGEST_HEADER = 256 };

/* Absent headers are empty. */
typedef struct {
    const char *failure; /* why the exchange broke off, in words that quote no URL; or NULL */
    bool may_pass;       /* such a failure is often gone on the next try */
    long status, retry_after;
    size_t received;
    bool overflowed;
    bool token_was_omitted; /* from the request */
    char *redirect;         /* an absolute URL for the caller to free, or NULL */
    char *cookies;          /* likewise: all that are now known, if this reply set any */
    char range[H5Q_LONGEST_HEADER], etag[H5Q_LONGEST_HEADER], modified[H5Q_LONGEST_HEADER];
    char bucket_region[H5Q_LONGEST_HEADER];
    char complaint[512]; /* the start of the body that came with an error */
} h5q_http_reply;

static inline bool h5q_has_bytes(const h5q_http_reply *reply) {
    return !reply->failure && (reply->status == H5Q_HTTP_WHOLE || reply->status == H5Q_HTTP_PARTIAL);
}

h5q_transport *h5q_open_transport(bool is_s3, h5q_error *err);
void h5q_close_transport(h5q_transport *transport);

/* False only if the request could not be prepared. */
bool h5q_exchange(h5q_transport *transport, const h5q_http_request *request, h5q_http_reply *reply,
                  h5q_error *err);

#endif
