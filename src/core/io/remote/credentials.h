/* The secrets that the user has given, and which of them a request may carry. */
#ifndef H5Q_CORE_IO_REMOTE_CREDENTIALS_H
#define H5Q_CORE_IO_REMOTE_CREDENTIALS_H

#include "core/base/memory.h"
#include "core/io/remote/transport.h"

typedef struct {
    h5q_s3_settings s3;
    bool is_s3_name, requester_pays;
    char *bearer_token;  /* may be empty */
    char *netrc;         /* the file's path */
    h5q_vector machines; /* of char *: the hosts that it has entries for */
} h5q_credentials;

/* Take each from the options or else the environment. `name` is that of the first file. Free the zeroed
 * `credentials` whatever the result. */
bool h5q_read_credentials(const char *name, const h5q_options *options, h5q_credentials *credentials,
                          h5q_error *err);
void h5q_free_credentials(h5q_credentials *credentials);

/* Fill in what a request for `request->url` may carry. `home` is a URL on the host that the user named. */
void h5q_choose_credentials(const h5q_credentials *credentials, const char *home, h5q_http_request *request);

#endif
