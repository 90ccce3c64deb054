#include "io/block_cache.h"

#include "base/checked.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 16 << 10, SLOTS = 256, LOCKS = 8, LARGEST_CACHED_READ = 8 << 10 };

typedef struct {
    uint64_t end; /* the offset after the block that it holds; 0 if it holds none */
    h5q_buffer bytes;
} slot;

typedef struct {
    h5q_source source;
    h5q_source *inner;
    pthread_mutex_t locks[LOCKS];
    slot slots[SLOTS];
} block_cache;

static bool load_block(h5q_source *inner, slot *s, uint64_t start, h5q_error *err) {
    size_t size = h5q_min(BLOCK_SIZE, inner->size - start);
    if (s->end == start + size) return true;
    s->end = 0;
    if (!h5q_buffer_reserve(&s->bytes, size, err) || !inner->read(inner, start, s->bytes.data, size, err))
        return false;
    s->end = start + size;
    return true;
}

static bool read_in_block(block_cache *cache, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    size_t index = offset / BLOCK_SIZE % SLOTS;
    pthread_mutex_lock(&cache->locks[index % LOCKS]);
    bool loaded = load_block(cache->inner, &cache->slots[index], offset - offset % BLOCK_SIZE, err);
    if (loaded) memcpy(buffer, cache->slots[index].bytes.data + offset % BLOCK_SIZE, count);
    pthread_mutex_unlock(&cache->locks[index % LOCKS]);
    return loaded;
}

static bool read_cached(h5q_source *source, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    block_cache *cache = (block_cache *)source;
    if (count > LARGEST_CACHED_READ) return cache->inner->read(cache->inner, offset, buffer, count, err);
    size_t head = h5q_min(count, BLOCK_SIZE - offset % BLOCK_SIZE);
    return read_in_block(cache, offset, buffer, head, err) &&
           (head == count || read_in_block(cache, offset + head, (char *)buffer + head, count - head, err));
}

static void close_cache(h5q_source *source) {
    block_cache *cache = (block_cache *)source;
    for (size_t i = 0; i < SLOTS; i++) h5q_buffer_free(&cache->slots[i].bytes);
    for (size_t i = 0; i < LOCKS; i++) pthread_mutex_destroy(&cache->locks[i]);
    cache->inner->close(cache->inner);
    free(cache);
}

h5q_source *h5q_cached_source(h5q_source *inner, h5q_error *err) {
    block_cache *cache = h5q_alloc_zeroed(1, sizeof *cache, err);
    if (!cache) {
        inner->close(inner);
        return NULL;
    }
    for (size_t i = 0; i < LOCKS; i++) pthread_mutex_init(&cache->locks[i], NULL);
    cache->inner = inner;
    cache->source = (h5q_source){.size = inner->size,
                                 .identity = {inner->identity[0], inner->identity[1]},
                                 .read = read_cached,
                                 .close = close_cache};
    return &cache->source;
}
