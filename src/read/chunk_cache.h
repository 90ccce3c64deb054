/* Decoded chunks of one array, for a reader that comes back to them. For one thread. */
#ifndef H5Q_READ_CHUNK_CACHE_H
#define H5Q_READ_CHUNK_CACHE_H

#include "base/arena.h"
#include "base/map.h"

/* Zero before first use, but for the budget of `bytes`. */
typedef struct h5q_chunk_cache {
    h5q_map numbers;   /* from an address to its chunk's index plus 1 */
    h5q_vector chunks; /* of h5q_span */
    h5q_arena bytes;
} h5q_chunk_cache;

/* NULL if the chunk is not there. */
const h5q_span *h5q_cached_chunk(const h5q_chunk_cache *cache, uint64_t address);
/* Keep a copy. A cache that has no room for it starts afresh instead. */
void h5q_cache_chunk(h5q_chunk_cache *cache, uint64_t address, h5q_span chunk);
void h5q_empty_chunk_cache(h5q_chunk_cache *cache);

#endif
