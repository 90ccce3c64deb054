/* Getting an answer from a host: redirects, log-ins, regions, retries and the pace of requests. Any number
 * of threads share a client. */
#ifndef H5Q_CORE_IO_REMOTE_CLIENT_H
#define H5Q_CORE_IO_REMOTE_CLIENT_H

#include "core/io/remote/transport.h"

typedef struct h5q_client h5q_client;

/* A failure that is repeated for a while without asking the server. Otherwise each of a million chunks would
 * wait for its own tries at a server that is gone. */
typedef struct {
    h5q_error error;
    uint64_t until;
} h5q_lasting_failure;

/* The way to one file. Zero it and set `url`; the client's lock guards the rest. */
typedef struct {
    const char *url;
    char *cached_redirect; /* where redirects led last time, or NULL */
    bool cached_redirect_has_served, never_caches_redirects;
    h5q_lasting_failure failure;
} h5q_route;

/* `name` is that of the first file. */
h5q_client *h5q_open_client(const char *name, const h5q_options *options, h5q_error *err);
void h5q_close_client(h5q_client *client);

/* The http:// or https:// URL of a name, for the caller to free. */
char *h5q_client_url(const h5q_client *client, const char *name, h5q_error *err);

/* Ask for `range` until there is a final answer. That may be a refusal, but is neither a redirect nor a
 * failure that might pass. */
bool h5q_ask(h5q_client *client, h5q_route *route, h5q_http_range range, h5q_http_reply *reply,
             h5q_error *err);
/* Record why a reply is a refusal, and return false. */
bool h5q_reject_reply(const h5q_http_reply *reply, h5q_error *err);
/* Make h5q_ask fail in this way for a while. If it fails already, `err` becomes that failure. */
void h5q_remember_failure(h5q_client *client, h5q_route *route, uint64_t offset, h5q_error *err);

void h5q_set_client_stopped(h5q_client *client, bool is_stopped);

/* Whether the host has made us wait for sending too many requests. Takes no lock. */
bool h5q_is_rate_limited(const h5q_client *client);
void h5q_client_traffic(const h5q_client *client, uint64_t *requests, uint64_t *bytes);

#endif
