#include "core/io/remote/remote.h"

#include "core/base/checked.h"
#include "core/base/lock.h"
#include "core/base/parallel.h"
#include "core/io/remote/batch.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_FETCH = 64 << 10, LARGEST_WHOLE_FILE = 16 << 20, SMALLEST_CACHE = 16 << 20 };

typedef struct remote_file {
    h5q_store store;
    h5q_remote *remote;
    char *url;
    uint64_t fingerprint;   /* of its size, ETag or date, and first bytes */
    bool is_opening;        /* a thread is making the first request */
    h5q_cached_file cached; /* without a resource until that has succeeded */
    struct remote_file *next;
} remote_file;

struct h5q_remote {
    h5q_client *client;
    h5q_lock lock; /* guards what follows, and the files */
    unsigned fork_count;
    remote_file *files;
    uint64_t file_count;
    h5q_range_cache cache;
    h5q_plan plans[2]; /* by h5q_content */
};

h5q_remote *h5q_open_remote(const char *name, const h5q_options *options, h5q_error *err) {
    h5q_client *client = h5q_open_client(name, options, err);
    h5q_remote *remote = client ? h5q_alloc_zeroed(1, sizeof *remote, err) : NULL;
    if (!remote) {
        h5q_close_client(client);
        return NULL;
    }
    h5q_init_lock(&remote->lock);
    remote->client = client;
    remote->fork_count = h5q_fork_count();
    remote->cache.budget = h5q_max(options->memory / 4, SMALLEST_CACHE);
    return remote;
}

void h5q_close_remote(h5q_remote *remote) {
    if (!remote) return;
    for (remote_file *file = remote->files, *next; file; file = next) {
        next = file->next;
        h5q_vector *ranges = &file->cached.ranges;
        while (ranges->count)
            h5q_drop_range(&remote->cache, ((h5q_cached_range **)ranges->items)[ranges->count - 1]);
        h5q_vector_free(ranges);
        h5q_close_resource(file->cached.resource);
        free(file->url);
        free(file);
    }
    h5q_vector_free(&remote->plans[H5Q_METADATA].wanted);
    h5q_vector_free(&remote->plans[H5Q_RAW_DATA].wanted);
    h5q_close_client(remote->client);
    h5q_destroy_lock(&remote->lock);
    free(remote);
}

/* A child keeps the bytes that had arrived, and fetches anew those that its parent was waiting for. */
static void lock_remote(h5q_remote *remote) {
    h5q_take_lock(&remote->lock);
    if (remote->fork_count == h5q_fork_count()) return;
    remote->fork_count = h5q_fork_count();
    h5q_abandon_fetches(&remote->cache);
    remote->plans[H5Q_METADATA].wanted.count = remote->plans[H5Q_RAW_DATA].wanted.count = 0;
    for (remote_file *file = remote->files; file; file = file->next) file->is_opening = false;
}

typedef struct {
    h5q_remote *remote;
    h5q_cached_range **ranges;
    h5q_error *err; /* for the first range; another that fails is fetched again when it is read */
} batch_of_requests;

/* Other readers can use each range as soon as it is there. */
static bool fetch_range(void *context, uint64_t task, unsigned slot) {
    (void)slot;
    const batch_of_requests *batch = context;
    h5q_cached_range *range = batch->ranges[task];
    h5q_error ignored, *err = task ? h5q_clear(&ignored) : batch->err;
    size_t size = range->end - range->start;
    uint8_t *bytes = h5q_alloc(size, err);
    if (!bytes || !h5q_fetch_range(range->file->resource, range->start, bytes, size, err)) {
        free(bytes);
        bytes = NULL;
    }
    lock_remote(batch->remote);
    range->bytes = bytes;
    if (bytes)
        h5q_refresh_range(&batch->remote->cache, range);
    else
        h5q_drop_range(&batch->remote->cache, range);
    h5q_announce_change(&batch->remote->lock);
    h5q_drop_lock(&batch->remote->lock);
    return true;
}

/* Returns the range that holds the start of `missed`. Lets go of the lock while it fetches. */
static h5q_cached_range *fetch_batch(remote_file *file, h5q_extent missed, h5q_error *err) {
    h5q_remote *remote = file->remote;
    h5q_vector chosen = {0};
    bool is_chosen = h5q_choose_batch(&remote->cache, remote->plans, &file->cached, missed,
                                      h5q_is_rate_limited(remote->client), &chosen, err);
    batch_of_requests batch = {.remote = remote, .ranges = chosen.items, .err = err};
    h5q_cached_range *needed = NULL;
    if (is_chosen) {
        assert(batch.ranges[0] == h5q_range_at(&file->cached, missed.offset));
        batch.ranges[0]->is_pinned = true;
        h5q_trim_ranges(&remote->cache);
        h5q_drop_lock(&remote->lock);
        h5q_run_tasks(H5Q_MOST_REQUESTS, chosen.count, fetch_range, &batch);
        lock_remote(remote);
        if (h5q_ok(err)) needed = batch.ranges[0];
        if (needed) needed->is_pinned = false;
    } else {
        for (size_t i = 0; i < chosen.count; i++) h5q_drop_range(&remote->cache, batch.ranges[i]);
    }
    h5q_vector_free(&chosen);
    return needed;
}

static bool read_remote(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    remote_file *file = (remote_file *)store;
    h5q_remote *remote = file->remote;
    h5q_error failure;
    size_t done = 0;
    lock_remote(remote);
    while (done < count) {
        uint64_t at = offset + done;
        h5q_cached_range *range = h5q_range_at(&file->cached, at);
        if (range && !range->bytes) {
            h5q_await_change(&remote->lock);
            continue;
        }
        if (!range) range = fetch_batch(file, (h5q_extent){at, count - done}, h5q_clear(&failure));
        if (!range) {
            if (h5q_ok(err)) *err = failure;
            break;
        }
        size_t part = h5q_min(count - done, range->end - at);
        h5q_read_range(&remote->cache, range, at, (uint8_t *)buffer + done, part);
        done += part;
    }
    h5q_drop_lock(&remote->lock);
    return done == count;
}

static void plan_reads(h5q_store *store, const h5q_extent *extents, size_t count, h5q_content content) {
    remote_file *file = (remote_file *)store;
    if (!count || file->cached.resource->ignores_ranges) return;
    lock_remote(file->remote);
    h5q_add_to_plan(&file->remote->plans[content], &file->cached, extents, count, content);
    h5q_drop_lock(&file->remote->lock);
}

static uint64_t remote_stamp(h5q_store *store) {
    return ((remote_file *)store)->fingerprint;
}

/* A file stays with its h5q_remote, for the next to open it. */
static void keep_open(h5q_store *store) {
    (void)store;
}

/* Takes `url`. */
static remote_file *find_or_add_file(h5q_remote *remote, char *url, h5q_error *err) {
    remote_file *file = remote->files;
    while (file && strcmp(file->url, url) != 0) file = file->next;
    if (file || !(file = h5q_alloc(sizeof *file, err))) {
        free(url);
        return file;
    }
    *file = (remote_file){.remote = remote, .url = url, .next = remote->files};
    file->store = (h5q_store){.identity = {0, ++remote->file_count},
                              .read = read_remote,
                              .close = keep_open,
                              .stamp = remote_stamp,
                              .prefetch = plan_reads};
    return remote->files = file;
}

/* The request that tells a file's size also brings its start, or all of it from a server without ranges.
 * Lets go of the lock meanwhile. */
static void open_file(remote_file *file, h5q_error *err) {
    h5q_remote *remote = file->remote;
    file->is_opening = true;
    h5q_drop_lock(&remote->lock);
    size_t count = FIRST_FETCH;
    uint8_t *bytes = h5q_alloc(LARGEST_WHOLE_FILE, err);
    h5q_resource *resource =
        bytes ? h5q_open_resource(remote->client, file->url, bytes, LARGEST_WHOLE_FILE, &count, err) : NULL;
    uint8_t *start = resource && count ? realloc(bytes, count) : NULL;
    if (!start) free(bytes);
    if (start) file->fingerprint = h5q_fingerprint(resource, start, count);

    lock_remote(remote);
    file->is_opening = false;
    file->cached.resource = resource;
    if (resource) file->store.size = resource->size;
    h5q_cached_range *range =
        start ? h5q_add_range(&remote->cache, &file->cached, (h5q_extent){0, count}, H5Q_METADATA, err)
              : NULL;
    if (range)
        range->bytes = start;
    else
        free(start);
    h5q_trim_ranges(&remote->cache);
    h5q_announce_change(&remote->lock);
}

h5q_store *h5q_remote_store(h5q_remote *remote, const char *name, h5q_error *err) {
    char *url = h5q_client_url(remote->client, name, err);
    if (!url) return NULL;
    lock_remote(remote);
    remote_file *file = find_or_add_file(remote, url, err);
    while (file && file->is_opening) h5q_await_change(&remote->lock);
    if (file && !file->cached.resource) open_file(file, err);
    h5q_drop_lock(&remote->lock);
    return file && h5q_ok(err) ? &file->store : NULL;
}

void h5q_remote_traffic(h5q_remote *remote, uint64_t *requests, uint64_t *bytes) {
    *requests = *bytes = 0;
    if (remote) h5q_client_traffic(remote->client, requests, bytes);
}

void h5q_set_remote_stopped(h5q_remote *remote, bool is_stopped) {
    if (remote) h5q_set_client_stopped(remote->client, is_stopped);
}
