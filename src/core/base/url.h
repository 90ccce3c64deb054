/* Telling URLs from paths, and taking them apart. h5quill.h declares h5q_hide_secrets. */
#ifndef H5Q_CORE_BASE_URL_H
#define H5Q_CORE_BASE_URL_H

#include "h5quill.h"

/* Positions in "scheme://user:password@host:port/path?query". */
typedef struct {
    size_t user, host, path, query;
} h5q_url_parts;

/* Whether the name starts with http://, https:// or s3://. */
bool h5q_is_url(const char *name);
bool h5q_is_https_url(const char *name);
bool h5q_is_s3_url(const char *name);

/* An absent part is empty. An s3:// name has no query, as a key may hold any character. */
h5q_url_parts h5q_split_url(const char *url);

#endif
