#include "core/base/url.h"

#include <string.h>
#include <strings.h>

static bool has_scheme(const char *name, const char *scheme) {
    return strncasecmp(name, scheme, strlen(scheme)) == 0;
}

bool h5q_is_https_url(const char *name) {
    return has_scheme(name, "https://");
}

bool h5q_is_s3_url(const char *name) {
    return has_scheme(name, "s3://");
}

bool h5q_is_url(const char *name) {
    return has_scheme(name, "http://") || h5q_is_https_url(name) || h5q_is_s3_url(name);
}

h5q_url_parts h5q_split_url(const char *url) {
    h5q_url_parts parts;
    parts.user = parts.host = strcspn(url, ":") + strlen("://");
    parts.query = h5q_is_s3_url(url) ? strlen(url) : strcspn(url, "?#");
    for (parts.path = parts.user; parts.path < parts.query && url[parts.path] != '/'; parts.path++)
        if (url[parts.path] == '@') parts.host = parts.path + 1;
    return parts;
}

/* An unencoded / ? or # in a password ends the host too soon, and leaves a port that is no number. */
static bool has_bad_port(const char *url, h5q_url_parts parts) {
    size_t colon = parts.host + strcspn(url + parts.host, ":[");
    if (colon >= parts.path || url[colon] != ':') return false;
    size_t digits = strspn(url + colon + 1, "0123456789");
    return digits == 0 || colon + 1 + digits < parts.path;
}

void h5q_hide_secrets(char *name) {
    if (!h5q_is_url(name)) return;
    h5q_url_parts parts = h5q_split_url(name);
    const char *at = strrchr(name, '@');
    const char *host = at && has_bad_port(name, parts) ? at + 1 : name + parts.host;
    memmove(name + parts.user, host, strlen(host) + 1);
    name[h5q_split_url(name).query] = '\0';
}
