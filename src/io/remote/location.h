/* From the names of remote files to the URLs that are requested. Release each result with free. */
#ifndef H5Q_IO_REMOTE_LOCATION_H
#define H5Q_IO_REMOTE_LOCATION_H

#include "base/error.h"

/* Absent settings are empty. Without a key, requests are anonymous. */
typedef struct {
    char *endpoint, *region, *key_id, *secret, *token;
} h5q_s3_settings;

/* Take each setting from the options or else the environment. The environment's key is used only if `name`
 * is an s3:// one: no other host is known to be entitled to it. Free the settings whatever the result. */
bool h5q_read_s3_settings(const char *name, const h5q_options *options, h5q_s3_settings *s3, h5q_error *err);
void h5q_free_s3_settings(h5q_s3_settings *s3);

/* The http:// or https:// URL of a name. */
char *h5q_request_url(const char *name, const h5q_s3_settings *s3, h5q_error *err);

/* The name of the file that remote file `from` calls `path`. It is always on the same host or in the same
 * bucket; an absolute path stands for its last part. */
char *h5q_name_beside(const char *from, const char *path, h5q_error *err);

/* Whether two URLs have the same scheme, host and port. */
bool h5q_same_origin(const char *a, const char *b);

/* The first of these variables, ended by NULL, that is set and not empty; or NULL. */
const char *h5q_first_variable(const char *const *names);

#endif
