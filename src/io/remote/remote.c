#include "io/remote/remote.h"

#include "base/memory.h"
#include "base/url.h"
#include "io/remote/range_cache.h"

#include <stdlib.h>
#include <string.h>

typedef struct remote_file {
    h5q_store store;
    h5q_range_cache *cache;
    h5q_resource *resource;
    struct remote_file *next;
} remote_file;

struct h5q_remote {
    h5q_s3_settings s3;
    h5q_transport *transport;
    h5q_range_cache *cache;
    pthread_mutex_t lock; /* guards what follows */
    remote_file *files;
    uint64_t file_count;
};

h5q_remote *h5q_open_remote(const char *name, const h5q_options *options, h5q_error *err) {
    h5q_remote *remote = h5q_alloc_zeroed(1, sizeof *remote, err);
    if (!remote) return NULL;
    pthread_mutex_init(&remote->lock, NULL);
    if (h5q_read_s3_settings(name, options, &remote->s3, err))
        remote->transport = h5q_open_transport(h5q_is_s3_url(name) || *remote->s3.key_id, err);
    if (remote->transport) remote->cache = h5q_open_range_cache(options, err);
    if (remote->cache) return remote;
    h5q_close_remote(remote);
    return NULL;
}

void h5q_close_remote(h5q_remote *remote) {
    if (!remote) return;
    for (remote_file *file = remote->files, *next; file; file = next) {
        next = file->next;
        h5q_close_resource(file->resource);
        free(file);
    }
    h5q_close_range_cache(remote->cache);
    h5q_close_transport(remote->transport);
    h5q_free_s3_settings(&remote->s3);
    pthread_mutex_destroy(&remote->lock);
    free(remote);
}

static bool read_remote(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    remote_file *file = (remote_file *)store;
    if (h5q_read_ranges(file->cache, file->resource, offset, buffer, count, err)) return true;
    err->offset = offset;
    return false;
}

/* A file stays with its h5q_remote, for the next to open it. */
static void keep_open(h5q_store *store) {
    (void)store;
}

static remote_file *find_file(h5q_remote *remote, const char *url) {
    remote_file *file = remote->files;
    while (file && strcmp(file->resource->url, url) != 0) file = file->next;
    return file;
}

/* The request that tells a file's size also brings its start, or all of it from a server without ranges. */
static h5q_resource *open_resource(h5q_remote *remote, const char *url, h5q_error *err) {
    size_t count = H5Q_SMALLEST_FETCH;
    uint8_t *bytes = h5q_alloc(H5Q_LARGEST_FETCH, err);
    h5q_resource *resource =
        bytes ? h5q_open_resource(remote->transport, &remote->s3, url, bytes, H5Q_LARGEST_FETCH, &count, err)
              : NULL;
    uint8_t *shrunk = resource && count ? realloc(bytes, count) : NULL;
    if (shrunk)
        h5q_cache_start(remote->cache, resource, shrunk, count);
    else
        free(bytes);
    return resource;
}

static remote_file *add_file(h5q_remote *remote, const char *url, h5q_error *err) {
    remote_file *file = h5q_alloc(sizeof *file, err);
    h5q_resource *resource = file ? open_resource(remote, url, err) : NULL;
    if (!resource) {
        free(file);
        return NULL;
    }
    *file = (remote_file){.cache = remote->cache, .resource = resource, .next = remote->files};
    file->store = (h5q_store){.size = resource->size,
                              .identity = {0, ++remote->file_count},
                              .read = read_remote,
                              .close = keep_open};
    return remote->files = file;
}

h5q_store *h5q_remote_store(h5q_remote *remote, const char *name, h5q_error *err) {
    char *url = h5q_request_url(name, &remote->s3, err);
    if (!url) return NULL;
    pthread_mutex_lock(&remote->lock);
    remote_file *file = find_file(remote, url);
    if (!file) file = add_file(remote, url, err);
    pthread_mutex_unlock(&remote->lock);
    free(url);
    return file ? &file->store : NULL;
}
