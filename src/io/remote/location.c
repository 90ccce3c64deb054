#include "io/remote/location.h"

#include "base/memory.h"
#include "base/url.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LOWER_CASE_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define UNRESERVED LOWER_CASE_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._~"

/* What stays as it is in a key or file name, and in a URL that the user has encoded already. */
static const char plain_in_name[] = UNRESERVED "/";
static const char plain_in_url[] = UNRESERVED "/%!$&'()*+,;=:@?#[]";

static bool has_only(const char *text, size_t length, const char *allowed) {
    return strspn(text, allowed) >= length;
}

const char *h5q_first_variable(const char *const *names) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value) return value;
    }
    return NULL;
}

static char *setting(const char *given, const char *variable, const char *older_variable, h5q_error *err) {
    const char *value =
        given && *given ? given : h5q_first_variable((const char *[]){variable, older_variable, NULL});
    return h5q_format(err, "%s", value ? value : "");
}

/* These values go into headers and host names, so none may carry a line break or a separator. */
static bool check_settings(const h5q_s3_settings *s3, h5q_error *err) {
    const char *problem = NULL;
    if (!has_only(s3->region, strlen(s3->region), UNRESERVED))
        problem = "the S3 region is not a region's name";
    if (!*s3->key_id != !*s3->secret) problem = "S3 credentials need both a key id and a secret";
    if (strpbrk(s3->key_id, "\r\n") || strpbrk(s3->secret, "\r\n") || strpbrk(s3->token, "\r\n"))
        problem = "the S3 credentials hold a line break";
    return !problem || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", problem);
}

bool h5q_read_s3_settings(const char *name, const h5q_options *options, h5q_s3_settings *s3, h5q_error *err) {
    /* The three credentials come from one place, as a token fits only its own key. */
    bool inherits = !options->s3_key_id && h5q_is_s3_url(name);
    s3->key_id = setting(options->s3_key_id, inherits ? "AWS_ACCESS_KEY_ID" : NULL, NULL, err);
    s3->secret = setting(options->s3_secret, inherits ? "AWS_SECRET_ACCESS_KEY" : NULL, NULL, err);
    s3->token = setting(options->s3_session_token, inherits ? "AWS_SESSION_TOKEN" : NULL, NULL, err);
    s3->region = setting(options->s3_region, "AWS_REGION", "AWS_DEFAULT_REGION", err);
    s3->endpoint = setting(options->s3_endpoint, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", err);
    return h5q_ok(err) && check_settings(s3, err);
}

void h5q_free_s3_settings(h5q_s3_settings *s3) {
    free(s3->endpoint);
    free(s3->region);
    free(s3->key_id);
    free(s3->secret);
    free(s3->token);
}

/* The first `length` bytes of `head`, then `tail` with all but its `plain` bytes percent-encoded. */
static char *join_encoded(const char *head, size_t length, const char *tail, const char *plain,
                          h5q_error *err) {
    char *joined = h5q_alloc(length + 3 * strlen(tail) + 1, err);
    if (!joined) return NULL;
    char *out = (char *)memcpy(joined, head, length) + length;
    for (; *tail; tail++) {
        if (!plain || strchr(plain, *tail)) {
            *out++ = *tail;
        } else {
            *out++ = '%';
            *out++ = "0123456789ABCDEF"[(unsigned char)*tail >> 4];
            *out++ = "0123456789ABCDEF"[*tail & 15];
        }
    }
    *out = '\0';
    return joined;
}

static char *bucket_url(const char *bucket, int length, const h5q_s3_settings *s3, h5q_error *err) {
    if (*s3->endpoint) {
        int kept = (int)strlen(s3->endpoint);
        if (s3->endpoint[kept - 1] == '/') kept--;
        return h5q_format(err, "%s%.*s/%.*s", strstr(s3->endpoint, "://") ? "" : "https://", kept,
                          s3->endpoint, length, bucket);
    }
    const char *dot = *s3->region ? "." : "", *country = strncmp(s3->region, "cn-", 3) == 0 ? ".cn" : "";
    /* AWS's certificate covers a bucket's own host only if its name is one plain label. */
    if (has_only(bucket, (size_t)length, LOWER_CASE_AND_DIGITS "-"))
        return h5q_format(err, "https://%.*s.s3%s%s.amazonaws.com%s", length, bucket, dot, s3->region,
                          country);
    return h5q_format(err, "https://s3%s%s.amazonaws.com%s/%.*s", dot, s3->region, country, length, bucket);
}

char *h5q_request_url(const char *name, const h5q_s3_settings *s3, h5q_error *err) {
    h5q_url_parts parts = h5q_split_url(name);
    if (!h5q_is_s3_url(name)) return join_encoded(name, parts.path, name + parts.path, plain_in_url, err);
    size_t length = parts.path - parts.user;
    if (!length || !has_only(name + parts.user, length, UNRESERVED) || strlen(name + parts.path) < 2) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "an S3 name has the form s3://BUCKET/KEY");
        return NULL;
    }
    char *bucket = bucket_url(name + parts.user, (int)length, s3, err);
    char *url = bucket ? join_encoded(bucket, strlen(bucket), name + parts.path, plain_in_name, err) : NULL;
    free(bucket);
    return url;
}

/* Resolve ".", ".." and "//" in a path that starts with a slash, in place. Nothing is above its root. */
static void remove_dots(char *path) {
    char *out = path;
    for (const char *next = path; *next;) {
        size_t length = 1 + strcspn(next + 1, "/");
        if (length == 3 && strncmp(next, "/..", length) == 0) {
            while (out > path && *--out != '/') {
            }
        } else if (strncmp(next, "/.", length) != 0) {
            out = (char *)memmove(out, next, length) + length;
        }
        next += length;
    }
    *out = '\0';
}

char *h5q_name_beside(const char *from, const char *path, h5q_error *err) {
    h5q_url_parts parts = h5q_split_url(from);
    if (h5q_is_url(path) || parts.path == parts.query) {
        h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "a remote file may name only files beside it");
        return NULL;
    }
    size_t folder = parts.query;
    while (from[folder - 1] != '/') folder--;
    if (path[0] == '/') path = strrchr(path, '/') + 1;
    char *name = join_encoded(from, folder, path, h5q_is_s3_url(from) ? NULL : plain_in_name, err);
    if (name) remove_dots(name + parts.path);
    return name;
}

bool h5q_same_origin(const char *a, const char *b) {
    h5q_url_parts in_a = h5q_split_url(a), in_b = h5q_split_url(b);
    size_t length = in_a.path - in_a.host;
    return strncasecmp(a, b, in_a.user) == 0 && length == in_b.path - in_b.host &&
           strncasecmp(a + in_a.host, b + in_b.host, length) == 0;
}
