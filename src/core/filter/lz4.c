/* Filter 32004: the total size, the block size, then LZ4 blocks, each after its stored size. */
#include "core/filter/blocks.h"

#ifdef H5Q_LIBLZ4
#include "core/base/shared_library.h"

#include <limits.h>
#include <lz4.h>

#define FUNCTIONS(F) F(LZ4_decompress_safe) F(LZ4_compress_default)
H5Q_SHARED_LIBRARY(lz4, H5Q_LIBLZ4, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&lz4_library, err);
}

bool h5q_lz4_block(h5q_stage *stage, h5q_span block, uint8_t *out, size_t size) {
    if (block.size > INT_MAX || size > INT_MAX) return h5q_stage_damaged(stage);
    return lz4.LZ4_decompress_safe((const char *)block.data, (char *)out, (int)block.size, (int)size) ==
               (int)size ||
           h5q_stage_damaged(stage);
}

static bool next_block(h5q_stage *stage, h5q_cursor *in, uint8_t *out, size_t size) {
    h5q_span block = h5q_counted_block(in);
    if (!block.data) return false;
    if (block.size != size) return h5q_lz4_block(stage, block, out, size);
    memcpy(out, block.data, size); /* it did not shrink, so it was stored plain */
    return true;
}

static bool decode(h5q_stage *stage) {
    h5q_cursor in = h5q_stage_cursor(stage);
    uint64_t size = h5q_big_uint(&in, H5Q_TOTAL_SIZE_WIDTH);
    uint64_t block_size = h5q_big_uint(&in, H5Q_BLOCK_SIZE_WIDTH);
    if (!h5q_need(&in, block_size > 0, "the block size is 0")) return false;
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    for (uint64_t done = 0; done < size; done += block_size)
        if (!next_block(stage, &in, out + done, h5q_min(block_size, size - done))) return false;
    return h5q_stage_finish(stage, in.position, (h5q_span){out, size});
}

size_t h5q_lz4_compress(h5q_span block, uint8_t *out, size_t room) {
    if (block.size > LZ4_MAX_INPUT_SIZE) return 0;
    return (size_t)lz4.LZ4_compress_default((const char *)block.data, (char *)out, (int)block.size,
                                            (int)h5q_min(room, INT_MAX));
}

static bool encode(h5q_stage *stage) {
    enum { USUAL_BLOCK = 1 << 30 };
    h5q_span in = stage->bytes;
    size_t chosen = h5q_stage_value(stage, 0), block_size = h5q_min(chosen ? chosen : USUAL_BLOCK, in.size);
    size_t framing = H5Q_TOTAL_SIZE_WIDTH + H5Q_BLOCK_SIZE_WIDTH * (1 + h5q_divide_up(in.size, block_size));
    uint8_t *out = h5q_stage_output(stage, in.size + framing);
    if (!out) return false;
    size_t size = h5q_store_block_sizes(out, in.size, block_size);
    for (size_t done = 0; done < in.size; done += block_size) {
        h5q_span block = {in.data + done, h5q_min(block_size, in.size - done)};
        uint8_t *place = out + size + H5Q_BLOCK_SIZE_WIDTH;
        size_t stored = h5q_lz4_compress(block, place, block.size - 1);
        if (stored == 0) memcpy(place, block.data, stored = block.size);
        h5q_store_big(out + size, H5Q_BLOCK_SIZE_WIDTH, stored);
        size += H5Q_BLOCK_SIZE_WIDTH + stored;
    }
    stage->bytes = (h5q_span){out, size};
    return true;
}

const h5q_codec h5q_lz4 = {load, decode, encode};
#else
const h5q_codec h5q_lz4 = {0};
#endif
