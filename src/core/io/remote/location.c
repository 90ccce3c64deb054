#include "core/io/remote/location.h"

#include "core/base/memory.h"
#include "core/base/url.h"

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

bool h5q_is_region_name(const char *text) {
    return *text && has_only(text, strlen(text), UNRESERVED);
}

static char *encode_byte(char *out, unsigned char byte, const char *plain) {
    if (!plain || (byte && strchr(plain, byte))) {
        *out++ = (char)byte;
        return out;
    }
    *out++ = '%';
    *out++ = "0123456789ABCDEF"[byte >> 4];
    *out++ = "0123456789ABCDEF"[byte & 15];
    return out;
}

/* The first `length` bytes of `head`, then `tail` with all but its `plain` bytes percent-encoded. */
static char *join_encoded(const char *head, size_t length, const char *tail, const char *plain,
                          h5q_error *err) {
    char *joined = h5q_alloc(length + 3 * strlen(tail) + 1, err);
    if (!joined) return NULL;
    char *out = (char *)memcpy(joined, head, length) + length;
    for (; *tail; tail++) out = encode_byte(out, (unsigned char)*tail, plain);
    *out = '\0';
    return joined;
}

/* S3 checks a signature against its own spelling of the path, and libcurl signs the path as it is sent. */
static char *spell_as_s3_does(const char *url, size_t path, h5q_error *err) {
    char *spelt = h5q_alloc(3 * strlen(url) + 1, err);
    if (!spelt) return NULL;
    char *out = (char *)memcpy(spelt, url, path) + path;
    for (const char *next = url + path; *next && *next != '#'; next++) {
        unsigned char byte = (unsigned char)*next;
        if (byte == '%' && has_only(next + 1, 2, "0123456789ABCDEFabcdef")) {
            byte = (unsigned char)strtoul((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
        out = encode_byte(out, byte, plain_in_name);
    }
    *out = '\0';
    return spelt;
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
    if (!h5q_is_s3_url(name)) {
        if (*s3->key_id && !strchr(name, '?')) return spell_as_s3_does(name, parts.path, err);
        return join_encoded(name, parts.path, name + parts.path, plain_in_url, err);
    }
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

/* If the labels of `host` before position `*end` finish with `labels`, move `*end` to the start of those. */
static bool strip_labels(const char *host, size_t *end, const char *labels) {
    size_t length = strlen(labels);
    if (*end < length || strncasecmp(host + *end - length, labels, length) != 0) return false;
    if (*end > length && host[*end - length - 1] != '.') return false;
    *end -= length;
    return true;
}

/* The hosts are [BUCKET.]SERVICE.amazonaws.com[.cn], where SERVICE is s3, s3-REGION, s3.REGION or
 * s3.dualstack.REGION. */
char *h5q_url_in_region(const char *url, const char *region, h5q_error *err) {
    h5q_url_parts parts = h5q_split_url(url);
    const char *host = url + parts.host;
    size_t domain = strcspn(host, ":/?#");
    bool is_aws =
        strip_labels(host, &domain, "amazonaws.com") || strip_labels(host, &domain, "amazonaws.com.cn");
    if (!*region || strchr(region, '.') || !is_aws || domain < strlen("s3."))
        return h5q_format(err, "%s", url);

    size_t label = domain - 1; /* the start of the last one before the domain */
    while (label && host[label - 1] != '.') label--;
    bool is_service = strncasecmp(host + label, "s3", strlen("s3")) == 0;
    bool is_numbered = host[domain - 2] >= '0' && host[domain - 2] <= '9'; /* unlike s3-accelerate */
    size_t before = label;
    const char *service = NULL; /* what the new region needs before it, in place of that label */
    if (is_service && is_numbered)
        service = "s3.";
    else if (is_numbered &&
             (strip_labels(host, &before, "s3.") || strip_labels(host, &before, "s3.dualstack.")))
        service = "";
    if (!service) return h5q_format(err, "%s", url);
    return h5q_format(err, "%.*s%s%s.%s", (int)(parts.host + label), url, service, region, host + domain);
}

/* Resolve ".", ".." and "//" in place, from the slash at position `start` of a path. Nothing is above its
 * root. */
static void remove_dots(char *path, size_t start) {
    char *out = path + start;
    for (const char *next = out; *next;) {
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
    /* In the key that the user gave, dots are part of the name. */
    if (name) remove_dots(name + parts.path, h5q_is_s3_url(from) ? folder - 1 - parts.path : 0);
    return name;
}

bool h5q_same_origin(const char *a, const char *b) {
    h5q_url_parts in_a = h5q_split_url(a), in_b = h5q_split_url(b);
    size_t length = in_a.path - in_a.host;
    return strncasecmp(a, b, in_a.user) == 0 && length == in_b.path - in_b.host &&
           strncasecmp(a + in_a.host, b + in_b.host, length) == 0;
}
