#include "core/io/remote/client.h"

#include "core/base/checked.h"
#include "core/base/url.h"
#include "core/io/remote/credentials.h"
#include "core/io/remote/remote.h"
#include "core/io/remote/throttle.h"

#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REDIRECTS = 10, MOST_TRIES = 5, FIRST_PAUSE_MS = 200, LONGEST_PAUSE_SECONDS = 120 };
enum { MS_TO_REPEAT_FAILURE = 30000, FAILED_FILES_OF_A_DEAD_HOST = 3 };

#define fail(err, ...) h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, __VA_ARGS__)

struct h5q_client {
    h5q_credentials credentials;
    h5q_transport *transport;
    h5q_throttle throttle;
    h5q_stopping stopping;
    void (*warn)(void *context, const h5q_error *warning);
    void *warn_context;
    atomic_uint_fast64_t requests, bytes, successes;
    atomic_bool is_rate_limited;

    h5q_lock lock;                   /* guards what follows, and every route */
    char region[H5Q_LONGEST_HEADER]; /* where S3 has said that the bucket is, or empty */
    char *cookies;                   /* or NULL */
    unsigned failed_files;           /* whose tries have run out since the last success */
    h5q_lasting_failure failure;     /* of the whole host */
};

/* One try, from its first request through any redirects. It has its own copy of the cookies, so that threads
 * that log in at the same time do not mix theirs. */
typedef struct {
    h5q_client *client;
    h5q_route *route;
    h5q_http_range range;
    unsigned tries; /* with this one */
    char *url;      /* to be asked next, or that answered */
    char *home;     /* the route's URL, in the bucket's region */
    char region[H5Q_LONGEST_HEADER];
    char *cookies;
    bool has_new_cookies;
} attempt;

atomic_uint h5q_stops_of_all;

void h5q_stop_all_clients(void) {
    h5q_stops_of_all++;
}

void h5q_set_client_stopped(h5q_client *client, bool is_stopped) {
    client->stopping.stops_seen = h5q_stops_of_all - is_stopped;
}

h5q_client *h5q_open_client(const char *name, const h5q_options *options, h5q_error *err) {
    h5q_client *client = h5q_alloc_zeroed(1, sizeof *client, err);
    if (!client) return NULL;
    h5q_init_lock(&client->lock);
    h5q_set_client_stopped(client, false);
    h5q_init_throttle(&client->throttle, H5Q_MOST_REQUESTS);
    client->warn = options->warn;
    client->warn_context = options->warn_context;
    const h5q_credentials *credentials = &client->credentials;
    if (h5q_read_credentials(name, options, &client->credentials, err))
        client->transport = h5q_open_transport(credentials->is_s3_name || *credentials->s3.key_id, err);
    if (client->transport) return client;
    h5q_close_client(client);
    return NULL;
}

void h5q_close_client(h5q_client *client) {
    if (!client) return;
    h5q_close_transport(client->transport);
    h5q_free_credentials(&client->credentials);
    h5q_destroy_throttle(&client->throttle);
    h5q_destroy_lock(&client->lock);
    free(client->cookies);
    free(client);
}

char *h5q_client_url(const h5q_client *client, const char *name, h5q_error *err) {
    return h5q_request_url(name, &client->credentials.s3, err);
}

bool h5q_is_rate_limited(const h5q_client *client) {
    return client->is_rate_limited;
}

void h5q_client_traffic(const h5q_client *client, uint64_t *requests, uint64_t *bytes) {
    *requests = client->requests;
    *bytes = client->bytes;
}

static void replace(char **text, char *by) {
    free(*text);
    *text = by;
}

static void move(char **to, char **from) {
    replace(to, *from);
    *from = NULL;
}

/* ---- Failures ---- */

static bool might_pass(const h5q_http_reply *reply) {
    return reply->may_pass || reply->status >= H5Q_HTTP_SERVER_ERROR || reply->status == H5Q_HTTP_TIMEOUT ||
           reply->status == H5Q_HTTP_TOO_MANY;
}

/* Some hosts send Retry-After with every reply. */
static bool asks_for_pause(const h5q_http_reply *reply) {
    return reply->status == H5Q_HTTP_TOO_MANY ||
           (reply->status >= H5Q_HTTP_SERVER_ERROR && reply->retry_after > 0);
}

static bool asks_too_much(const h5q_http_reply *reply) {
    return asks_for_pause(reply) && reply->retry_after > LONGEST_PAUSE_SECONDS;
}

static const char *meaning_of(long status) {
    if (status == H5Q_HTTP_UNAUTHORIZED || status == H5Q_HTTP_FORBIDDEN) return "access is denied";
    if (status == H5Q_HTTP_NOT_FOUND || status == H5Q_HTTP_GONE) return "the server has no such file";
    if (status == H5Q_HTTP_TOO_MANY) return "the server gets too many requests";
    return status >= H5Q_HTTP_SERVER_ERROR ? "the server keeps failing" : "the server refuses the request";
}

/* Of an error page only S3's one-word code is shown: the rest can quote the request and its credentials. */
bool h5q_reject_reply(const h5q_http_reply *reply, h5q_error *err) {
    if (reply->failure) return fail(err, "%s", reply->failure);
    if (reply->status == H5Q_HTTP_MOVED && h5q_is_region_name(reply->bucket_region))
        return fail(err, "the bucket is in the region %.40s, which this URL or endpoint does not serve",
                    reply->bucket_region);
    const char *tag = strstr(reply->complaint, "<Code>"), *code = tag ? tag + strlen("<Code>") : "";
    int length = (int)strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    bool wants_login = reply->status == H5Q_HTTP_UNAUTHORIZED || reply->status == H5Q_HTTP_FORBIDDEN;
    const char *hint = wants_login && reply->token_was_omitted
                           ? "; the bearer token is not sent over http://, so use https://"
                           : "";
    /* Any other code, such as ExpiredToken, blames the credentials and says nothing about this file. */
    bool is_denied = reply->status == H5Q_HTTP_FORBIDDEN &&
                     (!length || strncmp(code, "AccessDenied<", strlen("AccessDenied<")) == 0);
    return h5q_fail_because(err, H5Q_IO, is_denied ? H5Q_CAUSE_ACCESS_DENIED : H5Q_CAUSE_OTHER,
                            "%s (HTTP %ld%s%.*s)%s", meaning_of(reply->status), reply->status,
                            length ? " " : "", length, code, hint);
}

bool h5q_is_denied_or_absent(const h5q_error *err) {
    return err->cause == H5Q_CAUSE_ACCESS_DENIED && !err->system_error;
}

/* All that fails for one reason gets the very same error, so that it is reported once. True if it is new. */
static bool remember_failure(h5q_route *route, uint64_t offset, h5q_error *err) {
    uint64_t now = h5q_milliseconds();
    bool is_new = now >= route->failure.until;
    err->offset = offset ? offset : H5Q_NO_ADDRESS;
    if (is_new) route->failure = (h5q_lasting_failure){.error = *err, .until = now + MS_TO_REPEAT_FAILURE};
    *err = route->failure.error;
    return is_new;
}

void h5q_remember_failure(h5q_client *client, h5q_route *route, uint64_t offset, h5q_error *err) {
    if (err->system_error == EINTR) return;
    h5q_take_lock(&client->lock);
    remember_failure(route, offset, err);
    h5q_drop_lock(&client->lock);
}

/* Once several files have failed in a row, the thousand other sources of a virtual dataset are not tried. */
static bool give_up(const attempt *a, const h5q_http_reply *reply, h5q_error *err) {
    h5q_client *client = a->client;
    if (asks_too_much(reply))
        h5q_set_error(err, H5Q_IO, H5Q_NO_ADDRESS,
                      "the server asks for a pause of %ld s (HTTP %ld); try later", reply->retry_after,
                      reply->status);
    h5q_reject_reply(reply, err);
    h5q_take_lock(&client->lock);
    if (remember_failure(a->route, a->range.offset, err) &&
        ++client->failed_files >= FAILED_FILES_OF_A_DEAD_HOST) {
        client->failure = a->route->failure;
        client->failure.error.offset = H5Q_NO_ADDRESS;
    }
    h5q_drop_lock(&client->lock);
    return false;
}

static bool repeats_failure(h5q_client *client, const h5q_route *route, h5q_error *err) {
    h5q_take_lock(&client->lock);
    uint64_t now = h5q_milliseconds();
    if (now < client->failure.until) *err = client->failure.error;
    if (now < route->failure.until) *err = route->failure.error;
    h5q_drop_lock(&client->lock);
    return !h5q_ok(err);
}

/* ---- One request ---- */

static uint64_t pause_after(unsigned tries) {
    return (uint64_t)FIRST_PAUSE_MS << (tries - 1);
}

/* A server that asks for a pause is heeded by all threads. */
static void end_request(const attempt *a, const h5q_http_reply *reply) {
    h5q_client *client = a->client;
    if (!asks_for_pause(reply) || asks_too_much(reply)) {
        h5q_end_request(&client->throttle);
        return;
    }
    uint64_t pause = h5q_max(1000 * (uint64_t)reply->retry_after, pause_after(a->tries));
    if (!h5q_end_refused_request(&client->throttle, pause) || !reply->retry_after) return;
    if (reply->status == H5Q_HTTP_TOO_MANY) client->is_rate_limited = true;
    if (!client->warn) return;
    h5q_error warning;
    h5q_fail_because(h5q_clear(&warning), H5Q_IO, H5Q_CAUSE_SERVER_BUSY,
                     "waiting %ld s, as the server asks (HTTP %ld)", reply->retry_after, reply->status);
    assert(h5q_holds_no_lock());
    client->warn(client->warn_context, &warning);
}

static const char *signing_region(const attempt *a) {
    if (*a->region) return a->region;
    return *a->client->credentials.s3.region ? a->client->credentials.s3.region : "us-east-1";
}

static bool send_request(attempt *a, h5q_http_reply *reply, h5q_error *err) {
    h5q_client *client = a->client;
    h5q_http_request request = {.url = a->url,
                                .range = a->range,
                                .keeps_dots = client->credentials.is_s3_name,
                                .region = signing_region(a),
                                .cookies = a->cookies,
                                .stopping = &client->stopping};
    h5q_choose_credentials(&client->credentials, a->home, &request);
    memset(reply, 0, sizeof *reply);
    h5q_begin_request(&client->throttle, &client->stopping);
    if (!repeats_failure(client, a->route, err) && h5q_exchange(client->transport, &request, reply, err)) {
        client->requests++;
        client->bytes += reply->received;
    }
    reply->token_was_omitted = request.omits_token;
    end_request(a, reply);
    if (reply->cookies) {
        move(&a->cookies, &reply->cookies);
        a->has_new_cookies = true;
    }
    if (!h5q_ok(err)) replace(&reply->redirect, NULL);
    return h5q_ok(err);
}

/* ---- One try ---- */

static bool check_target(const char *from, const char *to, h5q_error *err) {
    if (!h5q_is_url(to) || h5q_is_s3_url(to)) return fail(err, "only http:// and https:// can be requested");
    return h5q_is_https_url(to) || !h5q_is_https_url(from) ||
           fail(err, "the server redirects from HTTPS to plain HTTP");
}

/* Only the host that the user named is believed, and a URL with a query was signed for where it is. */
static bool names_other_region(const attempt *a, const h5q_http_reply *reply) {
    if (reply->status != H5Q_HTTP_MOVED && reply->status != H5Q_HTTP_MOVED_FOR_NOW &&
        reply->status != H5Q_HTTP_BAD_REQUEST)
        return false;
    return h5q_is_region_name(reply->bucket_region) && strcmp(reply->bucket_region, a->region) != 0 &&
           h5q_same_origin(a->home, a->url) && !strchr(a->url, '?');
}

static bool start_from_home(attempt *a, h5q_error *err) {
    replace(&a->home, h5q_url_in_region(a->route->url, a->region, err));
    replace(&a->url, a->home ? h5q_format(err, "%s", a->home) : NULL);
    return a->url && check_target(a->url, a->url, err);
}

static bool follow_redirects(attempt *a, h5q_http_reply *reply, h5q_error *err) {
    for (unsigned redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        if (!send_request(a, reply, err)) return false;
        if (names_other_region(a, reply)) {
            /* As in AWS's own libraries, the new host follows from the region and not from `Location`. */
            replace(&reply->redirect, NULL);
            memcpy(a->region, reply->bucket_region, sizeof a->region);
            if (!start_from_home(a, err)) return false;
        } else if (reply->redirect) {
            bool is_allowed = check_target(a->url, reply->redirect, err);
            move(&a->url, &reply->redirect);
            if (!is_allowed) return false;
        } else {
            return true;
        }
    }
    return fail(err, "the server redirects more than %d times", MOST_REDIRECTS);
}

/* A cached redirect saves a request for each range, but is often a signed URL. An expired URL is replaced. A
 * URL that is refused before it has served a second range was signed for one range only, so no later redirect
 * of this file is cached. */
static void judge_cached_redirect(const attempt *a, const char *cached_redirect,
                                  const h5q_http_reply *reply) {
    h5q_route *route = a->route;
    h5q_take_lock(&a->client->lock);
    if (route->cached_redirect && strcmp(route->cached_redirect, cached_redirect) == 0) {
        if (h5q_has_bytes(reply)) {
            route->cached_redirect_has_served = true;
        } else if (!asks_for_pause(reply)) {
            if (!might_pass(reply) && !route->cached_redirect_has_served)
                route->never_caches_redirects = true;
            replace(&route->cached_redirect, NULL);
        }
    }
    h5q_drop_lock(&a->client->lock);
}

/* Keep what a successful try has learnt. */
static void learn_from(attempt *a) {
    h5q_client *client = a->client;
    h5q_route *route = a->route;
    client->successes++;
    h5q_take_lock(&client->lock);
    client->failed_files = 0;
    if (*a->region) memcpy(client->region, a->region, sizeof a->region);
    if (a->has_new_cookies) move(&client->cookies, &a->cookies);
    bool is_known = strcmp(a->url, route->cached_redirect ? route->cached_redirect : a->home) == 0;
    if (!is_known && !route->never_caches_redirects) {
        replace(&route->cached_redirect, NULL);
        route->cached_redirect_has_served = false;
        if (strcmp(a->url, a->home) != 0) move(&route->cached_redirect, &a->url);
    }
    h5q_drop_lock(&client->lock);
}

static bool try_once(attempt a, h5q_http_reply *reply, h5q_error *err) {
    h5q_client *client = a.client;
    h5q_take_lock(&client->lock);
    char *cached_redirect = a.route->cached_redirect ? h5q_format(err, "%s", a.route->cached_redirect) : NULL;
    a.cookies = client->cookies ? h5q_format(err, "%s", client->cookies) : NULL;
    memcpy(a.region, client->region, sizeof a.region);
    h5q_drop_lock(&client->lock);

    bool is_answered = false;
    if (h5q_ok(err) && cached_redirect && start_from_home(&a, err)) {
        replace(&a.url, h5q_format(err, "%s", cached_redirect));
        if (a.url && follow_redirects(&a, reply, err)) {
            judge_cached_redirect(&a, cached_redirect, reply);
            is_answered = h5q_has_bytes(reply) || might_pass(reply);
        }
    }
    if (h5q_ok(err) && !is_answered)
        is_answered = start_from_home(&a, err) && follow_redirects(&a, reply, err);
    if (is_answered && h5q_has_bytes(reply)) learn_from(&a);
    free(cached_redirect);
    free(a.url);
    free(a.home);
    free(a.cookies);
    return is_answered;
}

bool h5q_ask(h5q_client *client, h5q_route *route, h5q_http_range range, h5q_http_reply *reply,
             h5q_error *err) {
    attempt a = {.client = client, .route = route, .range = range, .tries = 1};
    for (;;) {
        uint64_t successes = client->successes;
        if (!try_once(a, reply, err)) return false;
        if (!might_pass(reply)) return true;
        if (asks_too_much(reply)) return give_up(&a, reply, err);
        /* It is no failure to be turned away while other requests use up the rate limit. */
        if (asks_for_pause(reply) && client->successes != successes) continue;
        if (a.tries == MOST_TRIES) return give_up(&a, reply, err);
        if (!asks_for_pause(reply)) h5q_pause_unless_stopped(&client->stopping, pause_after(a.tries));
        a.tries++;
    }
}
