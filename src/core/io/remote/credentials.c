#include "core/io/remote/credentials.h"

#include "core/base/url.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *setting(const char *given, const char *variable, const char *older_variable, h5q_error *err) {
    const char *value =
        given && *given ? given : h5q_first_variable((const char *[]){variable, older_variable, NULL});
    return h5q_format(err, "%s", value ? value : "");
}

/* These values go into headers and host names, so none may carry a line break or a separator. */
static bool check_settings(const h5q_credentials *c, h5q_error *err) {
    const h5q_s3_settings *s3 = &c->s3;
    const char *problem = NULL;
    if (*s3->region && !h5q_is_region_name(s3->region)) problem = "the S3 region is not a region's name";
    if (!*s3->key_id != !*s3->secret) problem = "S3 credentials need both a key id and a secret";
    if (strpbrk(s3->key_id, "\r\n") || strpbrk(s3->secret, "\r\n") || strpbrk(s3->token, "\r\n"))
        problem = "the S3 credentials hold a line break";
    if (strpbrk(c->bearer_token, "\r\n")) problem = "the bearer token holds a line break";
    return !problem || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", problem);
}

/* libcurl reads the log-ins, but would send a `default` entry to whichever host a redirect names. So it is
 * shown the file only for the hosts that are listed there. */
static void list_machines(h5q_credentials *c, h5q_error *err) {
    const char *named = h5q_first_variable((const char *[]){"NETRC", NULL}), *home = getenv("HOME");
    if (!named && !home) return;
    c->netrc = named ? h5q_format(err, "%s", named) : h5q_format(err, "%s/.netrc", home);
    FILE *file = c->netrc ? fopen(c->netrc, "re") : NULL;
    if (!file) return;
    char word[256];
    for (bool is_host = false; fscanf(file, "%255s", word) == 1; is_host = strcasecmp(word, "machine") == 0) {
        if (word[0] == '#' && fscanf(file, "%*[^\n]") == EOF) break;
        char **machine = is_host ? h5q_vector_push(&c->machines, sizeof *machine, err) : NULL;
        if (machine) *machine = h5q_format(err, "%s", word);
    }
    fclose(file);
}

/* Whether the URL has a password or a signature: Azure's is `sig`, and those of S3, CloudFront and Google end
 * in `Signature`, which some of Google's tools write in lower case. */
static bool has_own_proof(const char *url) {
    h5q_url_parts parts = h5q_split_url(url);
    if (parts.host != parts.user) return true;
    const size_t suffix = strlen("signature");
    for (const char *next = url + parts.query; *next == '?' || *next == '&'; next += strcspn(next, "&#")) {
        size_t length = strcspn(++next, "=&#");
        if (length == strlen("sig") && strncasecmp(next, "sig", length) == 0) return true;
        if (length >= suffix && strncasecmp(next + length - suffix, "signature", suffix) == 0) return true;
    }
    return false;
}

bool h5q_read_credentials(const char *name, const h5q_options *options, h5q_credentials *c, h5q_error *err) {
    c->is_s3_name = h5q_is_s3_url(name);
    c->requester_pays = options->s3_requester_pays;
    /* The three parts of a key come from one place, as a token fits only its own key. No host is known to be
     * entitled to the environment's key but that of an s3:// name. */
    bool inherits = !options->s3_key_id && c->is_s3_name;
    c->s3.key_id = setting(options->s3_key_id, inherits ? "AWS_ACCESS_KEY_ID" : NULL, NULL, err);
    c->s3.secret = setting(options->s3_secret, inherits ? "AWS_SECRET_ACCESS_KEY" : NULL, NULL, err);
    c->s3.token = setting(options->s3_session_token, inherits ? "AWS_SESSION_TOKEN" : NULL, NULL, err);
    c->s3.region = setting(options->s3_region, "AWS_REGION", "AWS_DEFAULT_REGION", err);
    c->s3.endpoint = setting(options->s3_endpoint, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", err);
    /* The variable's token is for another host than that of a signed URL, and so of the files beside it. */
    bool inherits_token = !c->is_s3_name && !has_own_proof(name);
    c->bearer_token = setting(options->bearer_token, inherits_token ? "H5QUILL_TOKEN" : NULL, NULL, err);
    if (!c->is_s3_name) list_machines(c, err);
    return h5q_ok(err) && check_settings(c, err);
}

void h5q_free_credentials(h5q_credentials *c) {
    free(c->s3.endpoint);
    free(c->s3.region);
    free(c->s3.key_id);
    free(c->s3.secret);
    free(c->s3.token);
    free(c->bearer_token);
    free(c->netrc);
    for (size_t i = 0; i < c->machines.count; i++) free(((char **)c->machines.items)[i]);
    h5q_vector_free(&c->machines);
}

/* The host without its port, and without the brackets of an IPv6 address. */
static const char *host_of(const char *url, size_t *length) {
    const char *host = url + h5q_split_url(url).host;
    *length = *host == '[' ? strcspn(++host, "]") : strcspn(host, ":/?#");
    return host;
}

static bool is_loopback(const char *url) {
    enum { LOOPBACK_NETWORK = 127 };
    size_t length;
    const char *start = host_of(url, &length);
    char host[INET6_ADDRSTRLEN];
    if (length >= sizeof host) return false;
    snprintf(host, sizeof host, "%.*s", (int)length, start);
    uint8_t version_4[4];
    struct in6_addr version_6;
    if (inet_pton(AF_INET, host, version_4) == 1) return version_4[0] == LOOPBACK_NETWORK;
    if (inet_pton(AF_INET6, host, &version_6) == 1)
        return memcmp(&version_6, &in6addr_loopback, sizeof version_6) == 0;
    return strcasecmp(host, "localhost") == 0;
}

static bool has_netrc_entry(const h5q_credentials *c, const char *url) {
    size_t length;
    const char *host = host_of(url, &length);
    for (size_t i = 0; i < c->machines.count; i++) {
        const char *machine = ((char **)c->machines.items)[i];
        if (strlen(machine) == length && strncasecmp(machine, host, length) == 0) return true;
    }
    return false;
}

/* A request carries one proof of identity at most, as S3 refuses two. */
void h5q_choose_credentials(const h5q_credentials *c, const char *home, h5q_http_request *request) {
    const char *url = request->url, *query = strchr(url, '?');
    bool is_home = h5q_same_origin(home, url);
    request->requester_pays = c->requester_pays && is_home && !query;
    if (*c->s3.key_id && is_home && !query) {
        request->signer = &c->s3;
        return;
    }
    if (has_own_proof(url)) return;
    if (*c->bearer_token && is_home) {
        if (h5q_is_https_url(url) || is_loopback(url)) {
            request->bearer_token = c->bearer_token;
            return;
        }
        request->omits_token = true;
    }
    if (has_netrc_entry(c, url)) request->netrc = c->netrc;
}
