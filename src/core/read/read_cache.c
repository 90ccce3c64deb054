#include "core/read/read_cache.h"

#include "core/base/checked.h"
#include "core/base/lock.h"
#include "core/read/scratch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_CHARGE = 1 << 10, /* for a chunk however small, which keeps the buckets short */
    BYTES_PER_BUCKET = 4 << 10,
    MOST_BUCKETS = 1 << 20,
    SPARE_SCRATCHES = 4,
    SIGHTINGS = 2048,
    LARGEST_SPARE_BUFFER = 2 << 20,
    SOURCE_PLACES = 24 /* fewer than the files that a set keeps awake anyway */
};

struct h5q_cached_chunk {
    h5q_chunk_key key;
    h5q_cached_chunk *next_in_bucket, *newer, *older;
    atomic_uint users; /* the cache, while it lists the chunk, and each reader that has pinned it */
    size_t size;
    uint8_t bytes[];
};

struct h5q_read_cache {
    uint64_t capacity, bucket_count;
    unsigned threads;
    _Atomic(h5q_scratch *) spare[SPARE_SCRATCHES];
    atomic_uint kept_sources;
    atomic_ushort sightings[SIGHTINGS]; /* some bits of the hashes of chunks that were read but not kept */

    h5q_lock lock;              /* guards what follows */
    h5q_cached_chunk **buckets; /* NULL until a chunk is kept */
    h5q_cached_chunk *newest, *oldest;
    uint64_t used;
};

h5q_read_cache *h5q_open_read_cache(const h5q_options *options, h5q_error *err) {
    h5q_read_cache *cache = h5q_alloc_zeroed(1, sizeof *cache, err);
    if (!cache) return NULL;
    cache->capacity = h5q_chunk_cache_bytes(options);
    cache->bucket_count = h5q_min(h5q_divide_up(cache->capacity, BYTES_PER_BUCKET), MOST_BUCKETS);
    cache->threads = options->threads;
    h5q_init_lock(&cache->lock);
    return cache;
}

void h5q_close_read_cache(h5q_read_cache *cache) {
    if (!cache) return;
    for (h5q_cached_chunk *chunk = cache->newest, *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    for (unsigned i = 0; i < SPARE_SCRATCHES; i++) {
        h5q_scratch *scratch = cache->spare[i];
        if (scratch) h5q_free_scratch(scratch, 1);
        free(scratch);
    }
    h5q_destroy_lock(&cache->lock);
    free(cache->buckets);
    free(cache);
}

static uint64_t charge_for(uint64_t size) {
    return h5q_max(size, LEAST_CHARGE);
}

bool h5q_cache_could_hold(const h5q_read_cache *cache, uint64_t chunks, uint64_t size) {
    return h5q_mul(chunks, charge_for(size)) <= cache->capacity;
}

static uint64_t hash_of(const h5q_chunk_key *key) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return (key->address + key->file * golden_ratio) * golden_ratio >> 32;
}

bool h5q_is_read_again(h5q_read_cache *cache, const h5q_chunk_key *key) {
    uint64_t hash = hash_of(key);
    unsigned short mark = (unsigned short)(hash / SIGHTINGS | 1);
    return atomic_exchange(&cache->sightings[hash % SIGHTINGS], mark) == mark;
}

/* The pointer that leads to the chunk, or else the NULL that ends its bucket. */
static h5q_cached_chunk **link_to(const h5q_read_cache *cache, const h5q_chunk_key *key) {
    h5q_cached_chunk **link = &cache->buckets[hash_of(key) % cache->bucket_count];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0) link = &(*link)->next_in_bucket;
    return link;
}

static void remove_from_order(h5q_read_cache *cache, const h5q_cached_chunk *chunk) {
    *(chunk->newer ? &chunk->newer->older : &cache->newest) = chunk->older;
    *(chunk->older ? &chunk->older->newer : &cache->oldest) = chunk->newer;
}

static void make_newest(h5q_read_cache *cache, h5q_cached_chunk *chunk) {
    chunk->newer = NULL;
    chunk->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = chunk;
    cache->newest = chunk;
}

h5q_cached_chunk *h5q_pin_chunk(h5q_read_cache *cache, const h5q_chunk_key *key, h5q_span *bytes) {
    h5q_take_lock(&cache->lock);
    h5q_cached_chunk *chunk = cache->buckets ? *link_to(cache, key) : NULL;
    if (chunk) {
        remove_from_order(cache, chunk);
        make_newest(cache, chunk);
        chunk->users++;
        *bytes = (h5q_span){chunk->bytes, chunk->size};
    }
    h5q_drop_lock(&cache->lock);
    return chunk;
}

void h5q_unpin_chunk(h5q_cached_chunk *chunk) {
    if (chunk && atomic_fetch_sub(&chunk->users, 1) == 1) free(chunk);
}

void h5q_keep_chunk(h5q_read_cache *cache, const h5q_chunk_key *key, h5q_span bytes) {
    h5q_cached_chunk *chunk =
        h5q_cache_could_hold(cache, 1, bytes.size) ? malloc(sizeof *chunk + bytes.size) : NULL;
    if (!chunk) return;
    *chunk = (h5q_cached_chunk){.key = *key, .users = 1, .size = bytes.size};
    memcpy(chunk->bytes, bytes.data, bytes.size);

    h5q_take_lock(&cache->lock);
    if (!cache->buckets) cache->buckets = calloc(cache->bucket_count, sizeof(void *));
    /* Another thread may have decoded the same chunk meanwhile. */
    bool is_new = cache->buckets && !*link_to(cache, key);
    if (is_new) {
        cache->used += charge_for(chunk->size);
        for (h5q_cached_chunk *victim = cache->oldest, *newer; victim && cache->used > cache->capacity;
             victim = newer) {
            newer = victim->newer;
            *link_to(cache, &victim->key) = victim->next_in_bucket;
            remove_from_order(cache, victim);
            cache->used -= charge_for(victim->size);
            h5q_unpin_chunk(victim);
        }
        *link_to(cache, key) = chunk;
        make_newest(cache, chunk);
    }
    h5q_drop_lock(&cache->lock);
    if (!is_new) free(chunk);
}

h5q_scratch *h5q_borrow_scratch(h5q_read_cache *cache, h5q_error *err) {
    for (unsigned i = 0; i < SPARE_SCRATCHES; i++) {
        h5q_scratch *scratch = atomic_exchange(&cache->spare[i], NULL);
        if (scratch) return scratch;
    }
    return h5q_alloc_zeroed(cache->threads, sizeof(h5q_scratch), err);
}

/* Only a small read gains from spare buffers, and it has one thread. */
void h5q_return_scratch(h5q_read_cache *cache, h5q_scratch *scratch) {
    bool is_small = scratch->stored.capacity <= LARGEST_SPARE_BUFFER &&
                    scratch->decoder.buffers[0].capacity <= LARGEST_SPARE_BUFFER &&
                    scratch->decoder.buffers[1].capacity <= LARGEST_SPARE_BUFFER;
    h5q_reset_scratch(scratch, 1);
    for (unsigned i = is_small; i < cache->threads; i++) {
        if (i && !scratch[i].index && !scratch[i].stored.data) continue;
        h5q_free_scratch(&scratch[i], 1);
        scratch[i] = (h5q_scratch){0};
    }
    for (unsigned i = 0; i < SPARE_SCRATCHES && scratch; i++)
        scratch = atomic_exchange(&cache->spare[i], scratch);
    if (scratch) h5q_free_scratch(scratch, 1);
    free(scratch);
}

bool h5q_claim_source_place(h5q_read_cache *cache) {
    if (atomic_fetch_add(&cache->kept_sources, 1) < SOURCE_PLACES) return true;
    h5q_yield_source_place(cache);
    return false;
}

void h5q_yield_source_place(h5q_read_cache *cache) {
    cache->kept_sources--;
}
