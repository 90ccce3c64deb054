#include "base/url.h"

#include <string.h>
#include <strings.h>

static bool has_scheme(const char *name, const char *scheme) {
    return strncasecmp(name, scheme, strlen(scheme)) == 0;
}

bool h5q_is_s3_url(const char *name) {
    return has_scheme(name, "s3://");
}

bool h5q_is_url(const char *name) {
    return has_scheme(name, "http://") || has_scheme(name, "https://") || h5q_is_s3_url(name);
}

h5q_url_parts h5q_split_url(const char *url) {
    h5q_url_parts parts;
    parts.user = parts.host = strcspn(url, ":") + strlen("://");
    parts.query = h5q_is_s3_url(url) ? strlen(url) : strcspn(url, "?#");
    for (parts.path = parts.user; parts.path < parts.query && url[parts.path] != '/'; parts.path++)
        if (url[parts.path] == '@') parts.host = parts.path + 1;
    return parts;
}

void h5q_hide_secrets(char *name) {
    if (!h5q_is_url(name)) return;
    h5q_url_parts parts = h5q_split_url(name);
    name[parts.query] = '\0';
    memmove(name + parts.user, name + parts.host, parts.query - parts.host + 1);
}
