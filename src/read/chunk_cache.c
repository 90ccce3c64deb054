#include "read/chunk_cache.h"

const h5q_span *h5q_cached_chunk(const h5q_chunk_cache *cache, uint64_t address) {
    uint64_t number = h5q_map_get(&cache->numbers, 0, address);
    return number ? (const h5q_span *)cache->chunks.items + number - 1 : NULL;
}

void h5q_cache_chunk(h5q_chunk_cache *cache, uint64_t address, h5q_span chunk) {
    h5q_error err;
    const void *copy = h5q_arena_copy(&cache->bytes, chunk.data, chunk.size, h5q_clear(&err));
    h5q_span *entry = copy ? h5q_vector_push(&cache->chunks, sizeof *entry, &err) : NULL;
    if (entry) *entry = (h5q_span){copy, chunk.size};
    if (!entry || !h5q_map_put(&cache->numbers, 0, address, cache->chunks.count, &err))
        h5q_empty_chunk_cache(cache);
}

void h5q_empty_chunk_cache(h5q_chunk_cache *cache) {
    h5q_map_free(&cache->numbers);
    h5q_vector_free(&cache->chunks);
    h5q_arena_free(&cache->bytes);
}
