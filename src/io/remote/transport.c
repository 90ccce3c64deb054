#include "io/remote/transport.h"

#ifdef H5Q_LIBCURL

#include "base/checked.h"
#include "base/memory.h"
#include "base/shared_library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* These would hide the pointers of the same names. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

/* clang-format off */
#define FUNCTIONS(F) \
    F(curl_global_init) F(curl_easy_init) F(curl_easy_reset) F(curl_easy_setopt) F(curl_easy_perform) \
    F(curl_easy_getinfo) F(curl_easy_strerror) F(curl_easy_cleanup) \
    F(curl_slist_append) F(curl_slist_free_all)
/* clang-format on */
H5Q_SHARED_LIBRARY(curl, H5Q_LIBCURL, FUNCTIONS);

enum { MOST_IDLE = 32, CONNECT_SECONDS = 15, STALL_SECONDS = 30 };

struct h5q_transport {
    const char *authorities; /* a file of certificates, or NULL for the system's */
    pthread_mutex_t lock;
    CURL *idle[MOST_IDLE]; /* each holds its connections */
    size_t idle_count;
};

typedef struct {
    CURL *handle;
    const h5q_http_request *request;
    h5q_http_reply *reply;
    struct curl_slist *headers;
    h5q_error *err;
} exchange;

static void start_curl(void) {
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

h5q_transport *h5q_open_transport(bool is_s3, h5q_error *err) {
    static const char *const bundles[] = {"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", NULL};
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    h5q_transport *t = h5q_load_library(&curl_library, err) ? h5q_alloc_zeroed(1, sizeof *t, err) : NULL;
    if (!t) return NULL;
    pthread_once(&started, start_curl);
    pthread_mutex_init(&t->lock, NULL);
    t->authorities = h5q_first_variable(is_s3 ? bundles : bundles + 1);
    return t;
}

void h5q_close_transport(h5q_transport *transport) {
    if (!transport) return;
    for (size_t i = 0; i < transport->idle_count; i++) curl.curl_easy_cleanup(transport->idle[i]);
    pthread_mutex_destroy(&transport->lock);
    free(transport);
}

static CURL *take_handle(h5q_transport *t) {
    pthread_mutex_lock(&t->lock);
    CURL *handle = t->idle_count ? t->idle[--t->idle_count] : NULL;
    pthread_mutex_unlock(&t->lock);
    return handle ? handle : curl.curl_easy_init();
}

/* The reset keeps the connections and forgets the credentials. */
static void return_handle(h5q_transport *t, CURL *handle) {
    curl.curl_easy_reset(handle);
    pthread_mutex_lock(&t->lock);
    bool is_kept = t->idle_count < MOST_IDLE;
    if (is_kept) t->idle[t->idle_count++] = handle;
    pthread_mutex_unlock(&t->lock);
    if (!is_kept) curl.curl_easy_cleanup(handle);
}

static void keep_header(const char *line, size_t length, const char *name, char *value) {
    size_t start = strlen(name);
    if (length < start || strncasecmp(line, name, start) != 0) return;
    while (start < length && line[start] == ' ') start++;
    while (length > start && (unsigned char)line[length - 1] <= ' ') length--;
    length = h5q_min(length - start, H5Q_LONGEST_HEADER - 1);
    memcpy(value, line + start, length);
    value[length] = '\0';
}

static size_t receive_header(char *line, size_t one, size_t length, void *context) {
    h5q_http_reply *reply = context;
    keep_header(line, length, "content-range:", reply->range);
    keep_header(line, length, "etag:", reply->etag);
    keep_header(line, length, "last-modified:", reply->modified);
    keep_header(line, length, "x-amz-bucket-region:", reply->bucket_region);
    return one * length;
}

/* Taking less than is offered ends the transfer. */
static size_t receive_body(char *bytes, size_t one, size_t length, void *context) {
    enum { LONGEST_ERROR_PAGE = 64 << 10 };
    exchange *x = context;
    h5q_http_reply *reply = x->reply;
    curl.curl_easy_getinfo(x->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    bool is_data = reply->status < 300;
    reply->overflowed = length > (is_data ? x->request->capacity : LONGEST_ERROR_PAGE) - reply->received;
    if (reply->overflowed) return 0;
    if (is_data)
        memcpy(x->request->buffer + reply->received, bytes, length);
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

/* Before 7.86, libcurl leaves the headers that S3 needs out of the signature. */
#if CURL_AT_LEAST_VERSION(7, 86, 0)
/* Takes `text` likewise. */
static void add_header(exchange *x, char *text) {
    struct curl_slist *longer = text ? curl.curl_slist_append(x->headers, text) : NULL;
    if (longer)
        x->headers = longer;
    else
        h5q_set_error(x->err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
    free(text);
}

static void sign(exchange *x, const h5q_s3_settings *s3) {
    static const char hash_of_nothing[] = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    set_new_text(x, CURLOPT_AWS_SIGV4,
                 h5q_format(x->err, "aws:amz:%s:s3", *s3->region ? s3->region : "us-east-1"));
    set_text(x, CURLOPT_USERNAME, s3->key_id);
    set_text(x, CURLOPT_PASSWORD, s3->secret);
    /* S3 insists on the hash of the body, which libcurl 7 does not send by itself. */
    add_header(x, h5q_format(x->err, "x-amz-content-sha256: %s", hash_of_nothing));
    if (*s3->token) add_header(x, h5q_format(x->err, "x-amz-security-token: %s", s3->token));
    curl.curl_easy_setopt(x->handle, CURLOPT_HTTPHEADER, x->headers);
}
#else
static void sign(exchange *x, const h5q_s3_settings *s3) {
    (void)s3;
    h5q_set_error(x->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "signed requests need libcurl 7.86 or later");
}
#endif

static bool prepare(exchange *x, const char *authorities) {
    const h5q_http_request *request = x->request;
    set_text(x, CURLOPT_URL, request->url);
    set_text(x, CURLOPT_USERAGENT, "h5quill/" H5Q_VERSION);
    set_text(x, CURLOPT_CAINFO, authorities);
    set_new_text(
        x, CURLOPT_RANGE,
        h5q_format(x->err, "%" PRIu64 "-%" PRIu64, request->offset, request->offset + request->count - 1));
    if (request->signer) sign(x, request->signer);
    curl.curl_easy_setopt(x->handle, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.curl_easy_setopt(x->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.curl_easy_setopt(x->handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl.curl_easy_setopt(x->handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl.curl_easy_setopt(x->handle, CURLOPT_HEADERDATA, x->reply);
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
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return "the server's certificate is not trusted; CURL_CA_BUNDLE can name its authority";
    return curl.curl_easy_strerror(result);
}

static void perform(exchange *x) {
    h5q_http_reply *reply = x->reply;
    CURLcode result = curl.curl_easy_perform(x->handle);
    if (result != CURLE_OK && !reply->overflowed) reply->failure = describe(result);
    reply->may_pass = may_pass(result);
    const char *redirect = NULL;
    curl_off_t retry_after = 0;
    curl.curl_easy_getinfo(x->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    curl.curl_easy_getinfo(x->handle, CURLINFO_RETRY_AFTER, &retry_after);
    curl.curl_easy_getinfo(x->handle, CURLINFO_REDIRECT_URL, &redirect);
    reply->retry_after = (long)retry_after;
    if (redirect) reply->redirect = h5q_format(x->err, "%s", redirect);
}

bool h5q_exchange(h5q_transport *transport, const h5q_http_request *request, h5q_http_reply *reply,
                  h5q_error *err) {
    *reply = (h5q_http_reply){0};
    exchange x = {.handle = take_handle(transport), .request = request, .reply = reply, .err = err};
    if (!x.handle) return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, "libcurl could not start");
    if (prepare(&x, transport->authorities)) perform(&x);
    return_handle(transport, x.handle);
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
