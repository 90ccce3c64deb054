/* The two compressors that bitshuffle shares with their own filters, whose codec must be loaded. */
#ifndef H5Q_CORE_FILTER_BLOCKS_H
#define H5Q_CORE_FILTER_BLOCKS_H

#include "core/filter/filter.h"

/* Both filters start with the total size and the size of a block, and put its stored size before each. */
enum { H5Q_TOTAL_SIZE_WIDTH = 8, H5Q_BLOCK_SIZE_WIDTH = 4 };

/* A block after its big-endian size; no data on failure. */
static inline h5q_span h5q_counted_block(h5q_cursor *in) {
    size_t size = h5q_big_uint(in, H5Q_BLOCK_SIZE_WIDTH);
    return (h5q_span){h5q_take(in, size), size};
}

/* Returns the size of what it stored. */
static inline size_t h5q_store_block_sizes(uint8_t *out, size_t total_size, size_t block_size) {
    h5q_store_big(out, H5Q_TOTAL_SIZE_WIDTH, total_size);
    h5q_store_big(out + H5Q_TOTAL_SIZE_WIDTH, H5Q_BLOCK_SIZE_WIDTH, block_size);
    return H5Q_TOTAL_SIZE_WIDTH + H5Q_BLOCK_SIZE_WIDTH;
}

/* Decompress `block`, which must give exactly `size` bytes. */
typedef bool h5q_block_fn(h5q_stage *stage, h5q_span block, uint8_t *out, size_t size);

h5q_block_fn h5q_lz4_block, h5q_zstd_block;

/* Compress `block` into the `room` bytes at `out`. Returns the size, or 0 if it failed or did not fit. */
size_t h5q_lz4_compress(h5q_span block, uint8_t *out, size_t room);
size_t h5q_zstd_compress(h5q_stage *stage, int level, h5q_span block, uint8_t *out, size_t room);

/* More than either can make of `size` bytes. */
static inline size_t h5q_compression_bound(size_t size) {
    return size + size / 128 + 128;
}

void h5q_free_zstd(struct ZSTD_DCtx_s *context);
void h5q_free_zstd_encoder(struct ZSTD_CCtx_s *context);

#endif
