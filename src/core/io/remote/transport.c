#include "core/io/remote/transport.h"

#ifdef H5Q_LIBCURL

#include "core/base/checked.h"
#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/base/shared_library.h"
#include "core/base/url.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

/* libcurl's macros would hide our function pointers of the same names. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

/* clang-format off */
#define FUNCTIONS(F) \
    F(curl_global_init) F(curl_easy_init) F(curl_easy_reset) F(curl_easy_setopt) \
    F(curl_easy_getinfo) F(curl_easy_strerror) F(curl_easy_cleanup) \
    F(curl_multi_init) F(curl_multi_add_handle) F(curl_multi_perform) F(curl_multi_poll) \
    F(curl_multi_info_read) F(curl_multi_remove_handle) F(curl_multi_cleanup) \
    F(curl_slist_append) F(curl_slist_free_all) F(curl_version_info)
/* clang-format on */
H5Q_SHARED_LIBRARY(curl, H5Q_LIBCURL, FUNCTIONS);

enum { CONNECT_SECONDS = 15, STALL_SECONDS = 30, LONGEST_TIMEOUT_SECONDS = 86400 };

/* libcurl's handles for one request at a time, with the sockets that they keep open. */
typedef struct connection {
    CURL *easy;
    CURLM *multi;
    /* Held while libcurl works, but never while it waits. This keeps fork() from copying the locks of libcurl
     * and its TLS library in a taken state, on which the child's own requests would hang. */
    h5q_lock busy;
    struct connection *next;
} connection;

struct h5q_transport {
    const char *authorities; /* a file of certificates, or NULL for the system's */
    long connect_seconds, stall_seconds;
    h5q_lock lock; /* guards what follows */
    unsigned fork_count;
    connection *idle;
};

typedef struct {
    CURL *handle;
    const h5q_http_request *request;
    h5q_http_reply *reply;
    struct curl_slist *headers;
    bool sets_cookie;
    h5q_error *err;
} exchange;

static void start_curl(void) {
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

static bool read_timeout(h5q_transport *t, h5q_error *err) {
    const char *given = h5q_first_variable((const char *[]){"H5QUILL_TIMEOUT", NULL});
    if (!given) return true;
    char *end;
    t->connect_seconds = t->stall_seconds = strtol(given, &end, 10);
    return (!*end && t->stall_seconds >= 1 && t->stall_seconds <= LONGEST_TIMEOUT_SECONDS) ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "H5QUILL_TIMEOUT must be a number of seconds from 1 to %d", LONGEST_TIMEOUT_SECONDS);
}

h5q_transport *h5q_open_transport(bool is_s3, h5q_error *err) {
    static const char *const bundles[] = {"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", NULL};
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    h5q_transport *t = h5q_load_library(&curl_library, err) ? h5q_alloc(sizeof *t, err) : NULL;
    if (!t) return NULL;
    *t = (h5q_transport){.authorities = h5q_first_variable(is_s3 ? bundles : bundles + 1),
                         .connect_seconds = CONNECT_SECONDS,
                         .stall_seconds = STALL_SECONDS,
                         .fork_count = h5q_fork_count()};
    h5q_init_lock(&t->lock);
    h5q_take_lock(&t->lock); /* for the same reason as a connection's `busy` */
    pthread_once(&started, start_curl);
    h5q_drop_lock(&t->lock);
    if (read_timeout(t, err)) return t;
    h5q_close_transport(t);
    return NULL;
}

static void close_connection(connection *c) {
    h5q_take_lock(&c->busy);
    curl.curl_easy_cleanup(c->easy);
    if (c->multi) curl.curl_multi_cleanup(c->multi);
    h5q_drop_lock(&c->busy);
    h5q_destroy_lock(&c->busy);
    free(c);
}

/* NULL if none is idle. A child forgets those of its parent without closing them, as even that would send
 * the server a last message. */
static connection *take_idle(h5q_transport *t) {
    h5q_take_lock(&t->lock);
    if (t->fork_count != h5q_fork_count()) t->idle = NULL;
    t->fork_count = h5q_fork_count();
    connection *c = t->idle;
    if (c) t->idle = c->next;
    h5q_drop_lock(&t->lock);
    return c;
}

void h5q_close_transport(h5q_transport *transport) {
    if (!transport) return;
    for (connection *c; (c = take_idle(transport));) close_connection(c);
    h5q_destroy_lock(&transport->lock);
    free(transport);
}

static connection *take_connection(h5q_transport *t, h5q_error *err) {
    connection *c = take_idle(t);
    if (c || !(c = h5q_alloc(sizeof *c, err))) return c;
    h5q_init_lock(&c->busy);
    h5q_take_lock(&c->busy);
    c->easy = curl.curl_easy_init();
    c->multi = curl.curl_multi_init();
    h5q_drop_lock(&c->busy);
    if (c->easy && c->multi) return c;
    close_connection(c);
    h5q_set_error(err, H5Q_IO, H5Q_NO_ADDRESS, "libcurl could not start");
    return NULL;
}

/* A program may have hundreds of files open, whose idle connections must not use up its descriptors. These
 * are handed out from the lowest, so a socket's number tells how many are taken. */
static void return_connection(h5q_transport *t, connection *c, curl_socket_t socket) {
    struct rlimit descriptors;
    if (socket != CURL_SOCKET_BAD && getrlimit(RLIMIT_NOFILE, &descriptors) == 0 &&
        (rlim_t)socket > descriptors.rlim_cur / 2) {
        close_connection(c);
        return;
    }
    h5q_take_lock(&t->lock);
    c->next = t->idle;
    t->idle = c;
    h5q_drop_lock(&t->lock);
}

static bool is_header(const char *line, size_t length, const char *name) {
    return length >= strlen(name) && strncasecmp(line, name, strlen(name)) == 0;
}

static void keep_header(const char *line, size_t length, const char *name, char *value) {
    if (!is_header(line, length, name)) return;
    size_t start = strlen(name);
    while (start < length && line[start] == ' ') start++;
    while (length > start && (unsigned char)line[length - 1] <= ' ') length--;
    length = h5q_min(length - start, H5Q_LONGEST_HEADER - 1);
    memcpy(value, line + start, length);
    value[length] = '\0';
}

static size_t receive_header(char *line, size_t one, size_t length, void *context) {
    exchange *x = context;
    h5q_http_reply *reply = x->reply;
    if (is_header(line, length, "set-cookie:")) x->sets_cookie = true;
    keep_header(line, length, "content-range:", reply->range);
    keep_header(line, length, "etag:", reply->etag);
    keep_header(line, length, "last-modified:", reply->modified);
    keep_header(line, length, "x-amz-bucket-region:", reply->bucket_region);
    return one * length;
}

/* libcurl ends the transfer if this callback takes fewer bytes than it is offered. */
static size_t receive_body(char *bytes, size_t one, size_t length, void *context) {
    enum { LONGEST_ERROR_PAGE = 64 << 10 };
    exchange *x = context;
    h5q_http_reply *reply = x->reply;
    curl.curl_easy_getinfo(x->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    bool is_data = reply->status < 300;
    reply->overflowed =
        length > (is_data ? x->request->range.capacity : LONGEST_ERROR_PAGE) - reply->received;
    if (reply->overflowed) return 0;
    if (is_data)
        memcpy(x->request->range.buffer + reply->received, bytes, length);
    else if (reply->received < sizeof reply->complaint)
        memcpy(reply->complaint + reply->received, bytes,
               h5q_min(length, sizeof reply->complaint - 1 - reply->received));
    reply->received += length;
    return one * length;
}

static void set_text(exchange *x, CURLoption option, const char *value) {
    CURLcode result = value ? curl.curl_easy_setopt(x->handle, option, value) : CURLE_OK;
    if (result != CURLE_OK)
        h5q_set_error(x->err, H5Q_IO, H5Q_NO_ADDRESS, "libcurl: %s", curl.curl_easy_strerror(result));
}

/* Takes `text`, which is NULL after a failure. */
static void set_new_text(exchange *x, CURLoption option, char *text) {
    set_text(x, option, text);
    free(text);
}

/* Takes `text`, which is NULL after a failure. */
static void add_header(exchange *x, char *text) {
    struct curl_slist *longer = text ? curl.curl_slist_append(x->headers, text) : NULL;
    if (longer)
        x->headers = longer;
    else
        h5q_set_error(x->err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
    free(text);
}

/* The libcurl that is loaded may be older or newer than the headers that we were compiled with. Before 7.86,
 * it leaves the headers that S3 needs out of the signature. */
static void sign(exchange *x, const h5q_s3_settings *s3) {
    enum { AWS_SIGV4 = CURLOPTTYPE_STRINGPOINT + 305 }; /* which headers before 7.75 do not name */
    const curl_version_info_data *loaded = curl.curl_version_info(CURLVERSION_FIRST);
    if (loaded->version_num < CURL_VERSION_BITS(7, 86, 0)) {
        h5q_set_error(x->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "signed requests need libcurl 7.86 or later, and this is %.40s", loaded->version);
        return;
    }
    static const char hash_of_nothing[] = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    set_new_text(x, (CURLoption)AWS_SIGV4, h5q_format(x->err, "aws:amz:%s:s3", x->request->region));
    set_text(x, CURLOPT_USERNAME, s3->key_id);
    set_text(x, CURLOPT_PASSWORD, s3->secret);
    /* S3 insists on the hash of the body, which libcurl 7 does not send by itself. */
    add_header(x, h5q_format(x->err, "x-amz-content-sha256: %s", hash_of_nothing));
    if (*s3->token) add_header(x, h5q_format(x->err, "x-amz-security-token: %s", s3->token));
}

/* libcurl's own jar cannot be shared by threads, so cookies pass from request to request as lines of text. */
static void load_cookies(exchange *x) {
    set_text(x, CURLOPT_COOKIEFILE, ""); /* which switches cookies on, and reads no file */
    for (const char *line = x->request->cookies; line && *line; line = strchr(line, '\n') + 1)
        set_new_text(x, CURLOPT_COOKIELIST, h5q_format(x->err, "%.*s", (int)strcspn(line, "\n"), line));
}

static char *save_cookies(exchange *x) {
    struct curl_slist *cookies = NULL;
    curl.curl_easy_getinfo(x->handle, CURLINFO_COOKIELIST, &cookies);
    char *lines = h5q_format(x->err, "%s", "");
    for (const struct curl_slist *cookie = cookies; cookie && lines; cookie = cookie->next) {
        char *longer = h5q_format(x->err, "%s%s\n", lines, cookie->data);
        free(lines);
        lines = longer;
    }
    curl.curl_slist_free_all(cookies);
    return lines;
}

static bool prepare(exchange *x, const h5q_transport *t) {
    const h5q_http_request *request = x->request;
    const h5q_http_range *range = &request->range;
    set_text(x, CURLOPT_URL, request->url);
    set_text(x, CURLOPT_USERAGENT, "h5quill/" H5Q_VERSION);
    set_text(x, CURLOPT_CAINFO, t->authorities);
    set_new_text(x, CURLOPT_RANGE,
                 h5q_format(x->err, "%" PRIu64 "-%" PRIu64, range->offset, range->offset + range->count - 1));
    if (request->signer) sign(x, request->signer);
    if (request->requester_pays) add_header(x, h5q_format(x->err, "x-amz-request-payer: requester"));
    if (request->bearer_token)
        add_header(x, h5q_format(x->err, "Authorization: Bearer %s", request->bearer_token));
    /* Over plain HTTP a token is only for this machine, and a proxy may be on another. */
    if (request->bearer_token && !h5q_is_https_url(request->url)) set_text(x, CURLOPT_PROXY, "");
    set_text(x, CURLOPT_NETRC_FILE, request->netrc);
    if (request->netrc) curl.curl_easy_setopt(x->handle, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    load_cookies(x);
    curl.curl_easy_setopt(x->handle, CURLOPT_HTTPHEADER, x->headers);
    /* Recent releases of libcurl refuse to sign a request that has this option, so only a path that needs it
     * gets it. */
    bool has_dots = strstr(request->url, "/./") || strstr(request->url, "/../");
    curl.curl_easy_setopt(x->handle, CURLOPT_PATH_AS_IS, (long)(request->keeps_dots && has_dots));
    curl.curl_easy_setopt(x->handle, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_CONNECTTIMEOUT, t->connect_seconds);
    curl.curl_easy_setopt(x->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_LOW_SPEED_TIME, t->stall_seconds);
    curl.curl_easy_setopt(x->handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl.curl_easy_setopt(x->handle, CURLOPT_HEADERDATA, x);
    curl.curl_easy_setopt(x->handle, CURLOPT_WRITEFUNCTION, receive_body);
    curl.curl_easy_setopt(x->handle, CURLOPT_WRITEDATA, x);
    return h5q_ok(x->err);
}

static bool may_pass(CURLcode result) {
    return result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
           result == CURLE_SSL_CONNECT_ERROR || result == CURLE_GOT_NOTHING || result == CURLE_SEND_ERROR ||
           result == CURLE_RECV_ERROR || result == CURLE_PARTIAL_FILE || result == CURLE_HTTP2 ||
           result == CURLE_HTTP2_STREAM;
}

/* libcurl's detailed messages are not used, as they can quote a URL or a proxy's password. */
static const char *describe(CURLcode result) {
    if (result == CURLE_PARTIAL_FILE) return "the server's reply was cut short";
    if (result == CURLE_GOT_NOTHING) return "the server hangs up without a reply";
    if (result == CURLE_OPERATION_TIMEDOUT) return "the server does not answer in time";
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return "the server's certificate is not trusted; CURL_CA_BUNDLE can name its authority";
    return curl.curl_easy_strerror(result);
}

/* The same as curl_easy_perform, but it lets go of `busy` while it waits. */
static CURLcode transfer(connection *c, h5q_stopping *stopping) {
    int running = 1, queued;
    CURLMcode state = curl.curl_multi_add_handle(c->multi, c->easy);
    while (state == CURLM_OK) {
        if (h5q_is_stopped(stopping)) return CURLE_ABORTED_BY_CALLBACK;
        if (curl.curl_multi_perform(c->multi, &running) != CURLM_OK || !running) break;
        h5q_drop_lock(&c->busy);
        state = curl.curl_multi_poll(c->multi, NULL, 0, H5Q_STOP_POLL_MS, NULL);
        h5q_take_lock(&c->busy);
    }
    const CURLMsg *done = curl.curl_multi_info_read(c->multi, &queued);
    return done ? done->data.result : CURLE_FAILED_INIT;
}

static void read_outcome(exchange *x, CURLcode result) {
    h5q_http_reply *reply = x->reply;
    if (result == CURLE_ABORTED_BY_CALLBACK) h5q_set_system_error(x->err, EINTR, H5Q_NO_ADDRESS);
    if (result != CURLE_OK && !reply->overflowed) reply->failure = describe(result);
    reply->may_pass = may_pass(result);
    const char *redirect = NULL;
    curl_off_t retry_after = 0;
    curl.curl_easy_getinfo(x->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    curl.curl_easy_getinfo(x->handle, CURLINFO_RETRY_AFTER, &retry_after);
    curl.curl_easy_getinfo(x->handle, CURLINFO_REDIRECT_URL, &redirect);
    reply->retry_after = retry_after > 0 ? (long)retry_after : 0;
    if (redirect) reply->redirect = h5q_format(x->err, "%s", redirect);
    if (x->sets_cookie) reply->cookies = save_cookies(x);
}

bool h5q_exchange(h5q_transport *transport, const h5q_http_request *request, h5q_http_reply *reply,
                  h5q_error *err) {
    *reply = (h5q_http_reply){0};
    connection *c = take_connection(transport, err);
    if (!c) return false;
    exchange x = {.handle = c->easy, .request = request, .reply = reply, .err = err};
    curl_socket_t socket = CURL_SOCKET_BAD;
    h5q_take_lock(&c->busy);
    if (prepare(&x, transport)) {
        read_outcome(&x, transfer(c, request->stopping));
        curl.curl_easy_getinfo(c->easy, CURLINFO_ACTIVESOCKET, &socket);
        curl.curl_multi_remove_handle(c->multi, c->easy);
    }
    /* The reset keeps the sockets and forgets the credentials, but not the cookies. */
    curl.curl_easy_setopt(c->easy, CURLOPT_COOKIELIST, "ALL");
    curl.curl_easy_setopt(c->easy, CURLOPT_COOKIEFILE, NULL);
    curl.curl_easy_reset(c->easy);
    h5q_drop_lock(&c->busy);
    return_connection(transport, c, socket);
    curl.curl_slist_free_all(x.headers);
    return h5q_ok(err);
}

#else

static bool refuse(h5q_error *err) {
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "URLs need libcurl, which this build lacks");
}

h5q_transport *h5q_open_transport(bool is_s3, h5q_error *err) {
    (void)is_s3;
    refuse(err);
    return NULL;
}

void h5q_close_transport(h5q_transport *transport) {
    (void)transport;
}

bool h5q_exchange(h5q_transport *transport, const h5q_http_request *request, h5q_http_reply *reply,
                  h5q_error *err) {
    (void)transport, (void)request, (void)reply;
    return refuse(err);
}

#endif
