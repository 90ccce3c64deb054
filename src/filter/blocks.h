/* The two compressors that bitshuffle shares with their own filters, whose codec must be loaded. */
#ifndef H5Q_FILTER_BLOCKS_H
#define H5Q_FILTER_BLOCKS_H

#include "filter/filter.h"

/* A block after its big-endian size; no data on failure. */
static inline h5q_span h5q_counted_block(h5q_cursor *in) {
    size_t size = h5q_big_uint(in, 4);
    return (h5q_span){h5q_take(in, size), size};
}

/* Decompress `block`, which must give exactly `size` bytes. */
typedef bool h5q_block_fn(h5q_stage *stage, h5q_span block, uint8_t *out, size_t size);

h5q_block_fn h5q_lz4_block, h5q_zstd_block;

void h5q_free_zstd(struct ZSTD_DCtx_s *context);

#endif
