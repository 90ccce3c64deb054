#include "io/remote/resource.h"

#include "base/checked.h"
#include "base/memory.h"
#include "base/pause.h"
#include "base/url.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_REDIRECTS = 10, MOST_TRIES = 5, FIRST_PAUSE_MS = 200, LONGEST_PAUSE_SECONDS = 10 };
/* Without this, each of a million chunks would wait for its own tries at a server that is gone. */
enum { SECONDS_TO_REPEAT_FAILURE = 30 };
enum { WHOLE = 200, PARTIAL = 206, FORBIDDEN = 403, ABSENT = 404, GONE = 410, BAD_RANGE = 416 };

#define fail(err, ...) h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, __VA_ARGS__)

/* Credentials go only to the host that was named, and a URL with a query carries its own. */
static const h5q_s3_settings *signer_for(const h5q_resource *r, const char *url) {
    return *r->s3->key_id && h5q_same_origin(r->url, url) && !strchr(url, '?') ? r->s3 : NULL;
}

static bool is_secure(const char *url) {
    return strncasecmp(url, "https:", strlen("https:")) == 0;
}

static bool check_target(const char *from, const char *to, h5q_error *err) {
    if (!h5q_is_url(to) || h5q_is_s3_url(to)) return fail(err, "only http:// and https:// can be requested");
    return is_secure(to) || !is_secure(from) || fail(err, "the server redirects from HTTPS to plain HTTP");
}

/* Replaces `*url` by the one that answered. */
static bool follow_redirects(const h5q_resource *r, char **url, h5q_http_request request,
                             h5q_http_reply *reply, h5q_error *err) {
    for (unsigned redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        request.url = *url;
        request.signer = signer_for(r, *url);
        if (!h5q_exchange(r->transport, &request, reply, err)) return false;
        if (!reply->redirect) return true;
        bool is_allowed = check_target(*url, reply->redirect, err);
        free(*url);
        *url = reply->redirect;
        if (!is_allowed) return false;
    }
    return fail(err, "the server redirects more than %d times", MOST_REDIRECTS);
}

static bool is_success(const h5q_http_reply *reply) {
    return !reply->failure && (reply->status == WHOLE || reply->status == PARTIAL);
}

/* A shortcut saves a request for each range, but is often a signed URL that expires. */
static bool ask_once(h5q_resource *r, const h5q_http_request *request, h5q_http_reply *reply,
                     h5q_error *err) {
    pthread_mutex_lock(&r->lock);
    bool is_shortcut = r->shortcut;
    char *url = h5q_format(err, "%s", is_shortcut ? r->shortcut : r->url);
    pthread_mutex_unlock(&r->lock);
    bool is_answered = url && follow_redirects(r, &url, *request, reply, err);
    if (!is_answered || !is_success(reply) || strcmp(url, r->url) == 0) {
        free(url);
        url = NULL;
    }
    pthread_mutex_lock(&r->lock);
    free(r->shortcut);
    r->shortcut = url;
    pthread_mutex_unlock(&r->lock);
    if (is_answered && is_shortcut && !is_success(reply)) reply->may_pass = true;
    return is_answered;
}

static bool is_worth_retrying(const h5q_http_reply *reply) {
    return reply->may_pass || reply->status >= 500 || reply->status == 408 || reply->status == 429;
}

static bool ask(h5q_resource *r, const h5q_http_request *request, h5q_http_reply *reply, h5q_error *err) {
    for (unsigned tries = 1; ask_once(r, request, reply, err); tries++) {
        if (!is_worth_retrying(reply) || tries == MOST_TRIES) return true;
        uint64_t requested = 1000 * h5q_min((uint64_t)reply->retry_after, LONGEST_PAUSE_SECONDS);
        h5q_pause((long)h5q_max(requested, (uint64_t)FIRST_PAUSE_MS << (tries - 1)));
    }
    return false;
}

static const char *meaning_of(long status) {
    if (status == 401 || status == FORBIDDEN) return "access is denied";
    if (status == ABSENT || status == GONE) return "the server has no such file";
    if (status == 429) return "the server gets too many requests";
    return status >= 500 ? "the server keeps failing" : "the server refuses the request";
}

/* Of an error page only S3's one-word code is shown: the rest can quote the request and its credentials. */
static bool reject_status(const h5q_resource *r, const h5q_http_reply *reply, h5q_error *err) {
    const char *tag = strstr(reply->complaint, "<Code>"), *code = tag ? tag + strlen("<Code>") : "";
    int length = (int)strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    if (*reply->bucket_region && strcmp(reply->bucket_region, r->s3->region) != 0 &&
        (reply->status == 301 || reply->status == 400))
        return fail(err, "the bucket is in the region %.40s; set AWS_REGION to that", reply->bucket_region);
    return fail(err, "%s (HTTP %ld%s%.*s)", meaning_of(reply->status), reply->status, length ? " " : "",
                length, code);
}

static bool check_success(const h5q_resource *r, const h5q_http_reply *reply, h5q_error *err) {
    if (reply->failure) return fail(err, "%s", reply->failure);
    return is_success(reply) || reject_status(r, reply, err);
}

/* Read `before` and a number. */
static bool take_number(const char **text, const char *before, uint64_t *number) {
    const char *digits = *text + strlen(before);
    if (strncmp(*text, before, strlen(before)) != 0 || *digits < '0' || *digits > '9') return false;
    char *end;
    *number = strtoull(digits, &end, 10);
    *text = end;
    return *number < INT64_MAX;
}

/* Find the size of the whole file, and make sure that the body is the range that was asked for. */
static bool check_body(const h5q_http_request *request, const h5q_http_reply *reply, uint64_t *size,
                       h5q_error *err) {
    *size = reply->received;
    if (reply->status == WHOLE)
        return (request->offset == 0 && !reply->overflowed) ||
               fail(err, "the server ignores range requests and the file is large; download it first");
    const char *range = reply->range;
    uint64_t first, last;
    if (!take_number(&range, "bytes ", &first) || !take_number(&range, "-", &last) ||
        !take_number(&range, "/", size))
        return fail(err, "the server does not say which bytes it sends, or how large the file is");
    if (first != request->offset || last >= *size || reply->overflowed || reply->received > request->count)
        return fail(err, "the server sent other bytes than were asked for");
    uint64_t expected = h5q_min(request->count, *size - h5q_min(*size, first));
    return (reply->received == expected && last + 1 == first + expected) ||
           fail(err, "the server's reply was cut short: %zu bytes instead of %" PRIu64, reply->received,
                expected);
}

static bool reject_change(h5q_error *err) {
    return fail(err, "the file changed on the server while it was being read");
}

static bool check_unchanged(const h5q_resource *r, const h5q_http_reply *reply, h5q_error *err) {
    if (reply->status == BAD_RANGE || reply->status == ABSENT) return reject_change(err);
    if (!check_success(r, reply, err)) return false;
    return (*r->etag ? strcmp(r->etag, reply->etag) : strcmp(r->modified, reply->modified)) == 0 ||
           reject_change(err);
}

static bool repeats_failure(h5q_resource *r, h5q_error *err) {
    pthread_mutex_lock(&r->lock);
    if (!h5q_ok(&r->failure) && time(NULL) - r->failed_at < SECONDS_TO_REPEAT_FAILURE) *err = r->failure;
    pthread_mutex_unlock(&r->lock);
    return !h5q_ok(err);
}

static void remember_failure(h5q_resource *r, const h5q_error *err) {
    pthread_mutex_lock(&r->lock);
    r->failure = *err;
    r->failed_at = time(NULL);
    pthread_mutex_unlock(&r->lock);
}

bool h5q_fetch_range(h5q_resource *resource, uint64_t offset, uint8_t *buffer, size_t count, h5q_error *err) {
    if (repeats_failure(resource, err)) return false;
    h5q_http_request request = {.offset = offset, .count = count, .buffer = buffer, .capacity = count};
    h5q_http_reply reply;
    uint64_t size;
    if (ask(resource, &request, &reply, err) && check_unchanged(resource, &reply, err) &&
        check_body(&request, &reply, &size, err) && size != resource->size)
        reject_change(err);
    if (err->code == H5Q_IO) remember_failure(resource, err);
    return h5q_ok(err);
}

static bool ask_for_start(h5q_resource *r, const h5q_http_request *request, size_t *count, h5q_error *err) {
    h5q_http_reply reply;
    *count = 0;
    if (!check_target(r->url, r->url, err) || !ask(r, request, &reply, err)) return false;
    if (reply.status == BAD_RANGE) return true; /* an empty file has no first byte */
    if (!check_success(r, &reply, err) || !check_body(request, &reply, &r->size, err)) {
        if (reply.status == ABSENT || reply.status == GONE) err->code = H5Q_NOT_FOUND;
        return false;
    }
    r->ignores_ranges = reply.status == WHOLE;
    memcpy(r->etag, reply.etag, sizeof r->etag);
    memcpy(r->modified, reply.modified, sizeof r->modified);
    *count = reply.received;
    return true;
}

h5q_resource *h5q_open_resource(h5q_transport *transport, const h5q_s3_settings *s3, const char *url,
                                uint8_t *buffer, size_t capacity, size_t *count, h5q_error *err) {
    h5q_resource *r = h5q_alloc(sizeof *r, err);
    if (!r) return NULL;
    *r = (h5q_resource){.transport = transport, .s3 = s3, .url = h5q_format(err, "%s", url)};
    pthread_mutex_init(&r->lock, NULL);
    h5q_http_request request = {.count = *count, .buffer = buffer, .capacity = capacity};
    if (r->url && ask_for_start(r, &request, count, err)) return r;
    h5q_close_resource(r);
    return NULL;
}

void h5q_close_resource(h5q_resource *resource) {
    if (!resource) return;
    pthread_mutex_destroy(&resource->lock);
    free(resource->shortcut);
    free(resource->url);
    free(resource);
}
