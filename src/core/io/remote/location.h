/* From the names of remote files to the URLs that are requested. Release each result with free. */
#ifndef H5Q_CORE_IO_REMOTE_LOCATION_H
#define H5Q_CORE_IO_REMOTE_LOCATION_H

#include "core/base/error.h"

/* Absent settings are empty. Without a key, requests are anonymous. */
typedef struct {
    char *endpoint, *region, *key_id, *secret, *token;
} h5q_s3_settings;

/* The http:// or https:// URL of a name. */
char *h5q_request_url(const char *name, const h5q_s3_settings *s3, h5q_error *err);

/* Whether the text is safe to use as a region, in a host name and in a signature. */
bool h5q_is_region_name(const char *text);

/* The URL of the same object at AWS's S3 host for `region`. It is unchanged if the region is empty, or if
 * its host is not one of those. */
char *h5q_url_in_region(const char *url, const char *region, h5q_error *err);

/* The name of the file that remote file `from` calls `path`. It is always on the same host or in the same
 * bucket; an absolute path stands for its last part. */
char *h5q_name_beside(const char *from, const char *path, h5q_error *err);

/* Whether two URLs have the same scheme, host and port. */
bool h5q_same_origin(const char *a, const char *b);

/* The first of these variables, ended by NULL, that is set and not empty; or NULL. */
const char *h5q_first_variable(const char *const *names);

#endif
