#include "core/io/remote/resource.h"

#include "core/base/checked.h"
#include "core/base/checksum.h"
#include "core/base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define UNKNOWN_SIZE UINT64_MAX
#define LARGEST_FILE (UINT64_C(1) << 50)

#define fail(err, ...) h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, __VA_ARGS__)

/* Read `before` and a number. */
static bool take_number(const char **text, const char *before, uint64_t *number) {
    if (strncmp(*text, before, strlen(before)) != 0) return false;
    const char *digits = *text + strlen(before);
    if (*digits < '0' || *digits > '9') return false;
    char *end;
    *number = strtoull(digits, &end, 10);
    *text = end;
    return *number < INT64_MAX;
}

/* The size of the whole file. Content-Range has it after a slash, or else an asterisk. */
static uint64_t stated_size(const h5q_http_reply *reply) {
    if (reply->status == H5Q_HTTP_WHOLE) return reply->overflowed ? UNKNOWN_SIZE : reply->received;
    const char *slash = strchr(reply->range, '/');
    uint64_t size;
    return slash && take_number(&slash, "/", &size) ? size : UNKNOWN_SIZE;
}

/* Make sure that the body is the range that was asked for, or the start of it. */
static bool check_body(h5q_http_range asked, const h5q_http_reply *reply, h5q_error *err) {
    if (!h5q_has_bytes(reply)) return h5q_reject_reply(reply, err);
    if (reply->status == H5Q_HTTP_WHOLE)
        return (asked.offset == 0 && !reply->overflowed) ||
               fail(err, "the server ignores range requests and the file is large; download it first");
    const char *range = reply->range;
    uint64_t first, last;
    if (!take_number(&range, "bytes ", &first) || !take_number(&range, "-", &last) || *range != '/')
        return fail(err, "the server does not say which bytes it sends");
    if (first != asked.offset || last < first || last >= stated_size(reply) || last - first >= asked.count ||
        reply->overflowed || reply->received > last - first + 1)
        return fail(err, "the server sent other bytes than were asked for");
    return reply->received == last - first + 1 ||
           fail(err, "the server's reply was cut short: %zu bytes instead of %" PRIu64, reply->received,
                last - first + 1);
}

/* Caches in front of one server mark the same tag as weak or not, as they please. */
static const char *tag_value(const char *etag) {
    return strncmp(etag, "W/", 2) == 0 ? etag + 2 : etag;
}

static bool has_changed(const h5q_resource *r, const h5q_http_reply *reply) {
    if (reply->status == H5Q_HTTP_BAD_RANGE || reply->status == H5Q_HTTP_NOT_FOUND) return true;
    if (!h5q_has_bytes(reply)) return false;
    uint64_t size = stated_size(reply);
    if (size != UNKNOWN_SIZE && size != r->size) return true;
    if (*r->etag) return strcmp(tag_value(r->etag), tag_value(reply->etag)) != 0;
    return strcmp(r->modified, reply->modified) != 0;
}

uint64_t h5q_fingerprint(const h5q_resource *resource, const uint8_t *start, size_t count) {
    const char *mark = *resource->etag ? tag_value(resource->etag) : resource->modified;
    return ((uint64_t)h5q_lookup3(mark, strlen(mark)) << 32 | h5q_lookup3(start, count)) ^ resource->size;
}

static bool check_version(const h5q_resource *r, const h5q_http_reply *reply, h5q_error *err) {
    return !has_changed(r, reply) ||
           h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED,
                            "the file changed on the server while it was being read");
}

bool h5q_fetch_range(h5q_resource *resource, uint64_t offset, uint8_t *buffer, size_t count, h5q_error *err) {
    /* A server may send less than was asked for, if it says so. */
    h5q_http_reply reply;
    for (size_t done = 0; done < count; done += reply.received) {
        h5q_http_range rest = {offset + done, count - done, buffer + done, count - done};
        if (h5q_ask(resource->client, &resource->route, rest, &reply, err) &&
            check_version(resource, &reply, err))
            check_body(rest, &reply, err);
        if (err->code == H5Q_IO) h5q_remember_failure(resource->client, &resource->route, rest.offset, err);
        if (!h5q_ok(err)) return false;
    }
    return true;
}

/* For a server that has not stated the size, of which `least` bytes are known to exist. Its refusal of a
 * byte far past the end usually states it; failing that, the last byte is found by bisection. */
static bool find_size(h5q_resource *r, uint64_t least, h5q_error *err) {
    for (uint64_t most = LARGEST_FILE; least < most;) {
        uint8_t byte;
        h5q_http_range probe = {least + (most - least) / 2, 1, &byte, 1};
        h5q_http_reply reply;
        if (!h5q_ask(r->client, &r->route, probe, &reply, err)) return false;
        bool exists = reply.status != H5Q_HTTP_BAD_RANGE;
        if (exists && !check_body(probe, &reply, err)) return false;
        if (stated_size(&reply) != UNKNOWN_SIZE)
            least = most = h5q_max(least, stated_size(&reply));
        else if (exists)
            least = probe.offset + 1;
        else
            most = probe.offset;
    }
    r->size = least;
    return true;
}

static bool ask_for_start(h5q_resource *r, h5q_http_range start, size_t *count, h5q_error *err) {
    h5q_http_reply reply;
    *count = 0;
    if (!h5q_ask(r->client, &r->route, start, &reply, err)) return false;
    if (reply.status == H5Q_HTTP_BAD_RANGE) {
        /* An empty file has no first byte, and some servers refuse any range that reaches past the end. */
        r->size = stated_size(&reply);
        if (r->size == UNKNOWN_SIZE && !find_size(r, 0, err)) return false;
        if (r->size == 0) return true;
        start.count = h5q_min(start.count, r->size);
        if (!h5q_ask(r->client, &r->route, start, &reply, err)) return false;
    }
    if (!check_body(start, &reply, err)) {
        if (reply.status == H5Q_HTTP_NOT_FOUND || reply.status == H5Q_HTTP_GONE) err->code = H5Q_NOT_FOUND;
        return false;
    }
    r->ignores_ranges = reply.status == H5Q_HTTP_WHOLE;
    memcpy(r->etag, reply.etag, sizeof r->etag);
    memcpy(r->modified, reply.modified, sizeof r->modified);
    *count = reply.received;
    r->size = stated_size(&reply);
    return r->size != UNKNOWN_SIZE || find_size(r, reply.received, err);
}

h5q_resource *h5q_open_resource(h5q_client *client, const char *url, uint8_t *buffer, size_t capacity,
                                size_t *count, h5q_error *err) {
    h5q_resource *r = h5q_alloc(sizeof *r, err);
    if (!r) return NULL;
    *r = (h5q_resource){.client = client, .route = {.url = url}};
    if (ask_for_start(r, (h5q_http_range){0, *count, buffer, capacity}, count, err)) return r;
    h5q_close_resource(r);
    return NULL;
}

void h5q_close_resource(h5q_resource *resource) {
    if (!resource) return;
    free(resource->route.cached_redirect);
    free(resource);
}
