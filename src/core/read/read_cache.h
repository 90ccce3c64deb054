/* What the files of one set keep between reads: decoded chunks, and a few threads' buffers. Any number of
 * threads may share it. */
#ifndef H5Q_CORE_READ_READ_CACHE_H
#define H5Q_CORE_READ_READ_CACHE_H

#include "core/base/memory.h"

typedef struct h5q_read_cache h5q_read_cache;

h5q_read_cache *h5q_open_read_cache(const h5q_options *options, h5q_error *err);
/* Accepts NULL. */
void h5q_close_read_cache(h5q_read_cache *cache);

/* All that decides what a chunk decodes to. In a damaged file, two datasets may claim the same bytes. */
typedef struct {
    uint64_t file, dataset, address, stored_size, skipped_filters, generation;
} h5q_chunk_key;

typedef struct h5q_cached_chunk h5q_cached_chunk;

/* Whether this was asked of the chunk a short while ago. It may err either way. */
bool h5q_is_read_again(h5q_read_cache *cache, const h5q_chunk_key *key);

/* Whether that many decoded chunks of `size` bytes fit in the cache together. */
bool h5q_cache_could_hold(const h5q_read_cache *cache, uint64_t chunks, uint64_t size);
/* NULL if the chunk is not there. Otherwise `bytes` stay valid until the chunk is unpinned. */
h5q_cached_chunk *h5q_pin_chunk(h5q_read_cache *cache, const h5q_chunk_key *key, h5q_span *bytes);
void h5q_unpin_chunk(h5q_cached_chunk *chunk);
/* Keep a copy, in place of the chunks that were used least recently. Short of memory, it keeps nothing. */
void h5q_keep_chunk(h5q_read_cache *cache, const h5q_chunk_key *key, h5q_span bytes);

/* The scratch of one read, with an item for each of the options' threads. */
struct h5q_scratch *h5q_borrow_scratch(h5q_read_cache *cache, h5q_error *err);
void h5q_return_scratch(h5q_read_cache *cache, struct h5q_scratch *scratch);

/* A virtual source that stays open holds a file descriptor, so a set has few places for them. */
bool h5q_claim_source_place(h5q_read_cache *cache);
void h5q_yield_source_place(h5q_read_cache *cache);

static inline uint64_t h5q_chunk_cache_bytes(const h5q_options *options) {
    enum { DEFAULT_BYTES = 32 << 20 };
    return options->chunk_cache_bytes ? options->chunk_cache_bytes : DEFAULT_BYTES;
}

#endif
