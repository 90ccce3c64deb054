#include "io/remote/range_cache.h"

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RANGES = 1024,
    LARGEST_BLOCK = 512 << 10,
    USUAL_STRUCTURE = 16 << 10, /* a read of a few bytes is often followed by one of the rest */
    MISSES_PER_DOUBLING = 4,
    SMALLEST_PIECE = 2 << 20,
    MOST_PIECES = H5Q_LARGEST_FETCH / SMALLEST_PIECE
};

typedef struct {
    h5q_resource *resource;
    uint64_t start, end;
    uint64_t last_use;
    uint8_t *bytes; /* NULL while a thread fetches them */
} range;

struct h5q_range_cache {
    unsigned threads;
    uint64_t budget, largest_fetch;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t fetched;
    uint64_t held, clock, small_misses;
    size_t count;
    range ranges[MOST_RANGES];
};

h5q_range_cache *h5q_open_range_cache(const h5q_options *options, h5q_error *err) {
    h5q_range_cache *cache = h5q_alloc_zeroed(1, sizeof *cache, err);
    if (!cache) return NULL;
    cache->threads = options->threads;
    cache->budget = h5q_max(options->memory / 4, H5Q_LARGEST_FETCH);
    cache->largest_fetch = h5q_min(cache->budget / 4, H5Q_LARGEST_FETCH);
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->fetched, NULL);
    return cache;
}

void h5q_close_range_cache(h5q_range_cache *cache) {
    if (!cache) return;
    for (size_t i = 0; i < cache->count; i++) free(cache->ranges[i].bytes);
    pthread_cond_destroy(&cache->fetched);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static range *find(h5q_range_cache *cache, const h5q_resource *resource, uint64_t offset) {
    for (range *r = cache->ranges; r < cache->ranges + cache->count; r++)
        if (r->resource == resource && offset >= r->start && offset < r->end) return r;
    return NULL;
}

static void drop(h5q_range_cache *cache, range *r) {
    cache->held -= r->end - r->start;
    free(r->bytes);
    *r = cache->ranges[--cache->count];
}

static range *least_recent(h5q_range_cache *cache) {
    range *oldest = NULL;
    for (range *r = cache->ranges; r < cache->ranges + cache->count; r++)
        if (r->bytes && (!oldest || r->last_use < oldest->last_use)) oldest = r;
    return oldest;
}

/* False if every place is taken by a fetch that is under way. */
static bool make_room(h5q_range_cache *cache, uint64_t size) {
    while (cache->held + size > cache->budget || cache->count == MOST_RANGES) {
        range *oldest = least_recent(cache);
        if (!oldest) break;
        drop(cache, oldest);
    }
    return cache->count < MOST_RANGES;
}

static bool insert(h5q_range_cache *cache, range added) {
    if (!make_room(cache, added.end - added.start)) return false;
    cache->held += added.end - added.start;
    added.last_use = ++cache->clock;
    cache->ranges[cache->count++] = added;
    return true;
}

void h5q_cache_start(h5q_range_cache *cache, h5q_resource *resource, uint8_t *bytes, size_t size) {
    pthread_mutex_lock(&cache->lock);
    if (!insert(cache, (range){.resource = resource, .end = size, .bytes = bytes})) free(bytes);
    pthread_mutex_unlock(&cache->lock);
}

/* The stretch around `offset` that no range covers. */
static range gap_around(const h5q_range_cache *cache, h5q_resource *resource, uint64_t offset) {
    range gap = {.resource = resource, .end = resource->size};
    for (const range *r = cache->ranges; r < cache->ranges + cache->count; r++) {
        if (r->resource != resource) continue;
        if (r->start > offset)
            gap.end = h5q_min(gap.end, r->start);
        else
            gap.start = h5q_max(gap.start, r->end);
    }
    return gap;
}

static uint64_t bytes_held(const h5q_range_cache *cache, const h5q_resource *resource, uint64_t start,
                           uint64_t end) {
    uint64_t held = 0;
    for (const range *r = cache->ranges; r < cache->ranges + cache->count; r++)
        if (r->resource == resource && r->start < end && r->end > start)
            held += h5q_min(r->end, end) - h5q_max(r->start, start);
    return held;
}

/* A reader that wanted most of the last n bytes will want the next n, which merges neighbouring chunks into
 * ever larger requests. Most and not all, as threads ask for chunks a little out of order. */
static uint64_t read_ahead(const h5q_range_cache *cache, const h5q_resource *resource, uint64_t offset) {
    for (uint64_t n = cache->largest_fetch; n >= H5Q_SMALLEST_FETCH; n /= 2)
        if (bytes_held(cache, resource, offset - h5q_min(n, offset), offset) >= n / 4 * 3) return n;
    return USUAL_STRUCTURE;
}

/* Small reads are of metadata, which tends to lie near more of it. Their blocks grow with their number. */
static uint64_t block_size(h5q_range_cache *cache, size_t count) {
    if (count >= H5Q_SMALLEST_FETCH) return H5Q_SMALLEST_FETCH / 8;
    uint64_t doublings = h5q_min(cache->small_misses++ / MISSES_PER_DOUBLING, 16);
    return h5q_min((uint64_t)H5Q_SMALLEST_FETCH << doublings, LARGEST_BLOCK);
}

/* Whole blocks around a read that missed. A gap too small to be worth a request of its own is taken too. */
static range plan(h5q_range_cache *cache, h5q_resource *resource, uint64_t offset, size_t count) {
    range r = gap_around(cache, resource, offset);
    if (resource->ignores_ranges) return r;
    uint64_t block = block_size(cache, count), block_start = offset - offset % block;
    uint64_t end = h5q_round_up(offset + h5q_max(count, read_ahead(cache, resource, offset)), block);
    if (block_start > r.start + H5Q_SMALLEST_FETCH) r.start = block_start;
    r.end = h5q_min(h5q_min(end, r.end), r.start + cache->largest_fetch);
    return r;
}

typedef struct {
    range range;
    uint64_t piece_size;
    h5q_error errors[MOST_PIECES];
} download;

static bool fetch_piece(void *context, uint64_t piece, unsigned slot) {
    (void)slot;
    download *d = context;
    uint64_t skipped = piece * d->piece_size, start = d->range.start + skipped;
    return h5q_fetch_range(d->range.resource, start, d->range.bytes + skipped,
                           h5q_min(d->piece_size, d->range.end - start), &d->errors[piece]);
}

/* A long range comes in pieces over several connections, as one alone is slow on object stores. */
static uint8_t *fetch(range r, unsigned threads, h5q_error *err) {
    uint64_t size = r.end - r.start;
    uint64_t pieces = r.resource->ignores_ranges ? 1 : h5q_max(h5q_min(size / SMALLEST_PIECE, threads), 1);
    r.bytes = h5q_alloc(size, err);
    download d = {.range = r, .piece_size = h5q_divide_up(size, pieces)};
    if (!r.bytes || h5q_run_tasks((unsigned)pieces, pieces, fetch_piece, &d)) return r.bytes;
    for (size_t i = 0; i < pieces && h5q_ok(err); i++) *err = d.errors[i];
    free(r.bytes);
    return NULL;
}

/* Lets go of the lock while it fetches; threads that want the same bytes wait. */
static range *load(h5q_range_cache *cache, h5q_resource *resource, uint64_t offset, size_t count,
                   h5q_error *err) {
    range planned = plan(cache, resource, offset, count);
    if (!insert(cache, planned)) {
        h5q_set_error(err, H5Q_LIMIT, offset, "more than %d requests are under way", MOST_RANGES);
        return NULL;
    }
    pthread_mutex_unlock(&cache->lock);
    uint8_t *bytes = fetch(planned, cache->threads, err);
    pthread_mutex_lock(&cache->lock);
    range *r = find(cache, resource, offset);
    r->bytes = bytes;
    if (!bytes) drop(cache, r);
    pthread_cond_broadcast(&cache->fetched);
    return bytes ? r : NULL;
}

bool h5q_read_ranges(h5q_range_cache *cache, h5q_resource *resource, uint64_t offset, uint8_t *buffer,
                     size_t count, h5q_error *err) {
    pthread_mutex_lock(&cache->lock);
    while (count) {
        range *r = find(cache, resource, offset);
        if (r && !r->bytes) {
            pthread_cond_wait(&cache->fetched, &cache->lock);
            continue;
        }
        if (!r) r = load(cache, resource, offset, count, err);
        if (!r) break;
        size_t part = h5q_min(count, r->end - offset);
        memcpy(buffer, r->bytes + (offset - r->start), part);
        r->last_use = ++cache->clock;
        offset += part, buffer += part, count -= part;
    }
    pthread_mutex_unlock(&cache->lock);
    return count == 0;
}
