/* Filter 32008: blocks of elements, each stored as one row per bit and perhaps compressed. A block holds a
 * multiple of 8 elements; the few that remain follow unchanged. */
#include "filter/bit_planes.h"
#include "filter/blocks.h"
#include "filter/unshuffle.h"

#if defined(H5Q_LIBLZ4) && defined(H5Q_LIBZSTD)
enum { ELEMENT_SIZE = 2, BLOCK_ELEMENTS, COMPRESSOR };
enum { PLAIN = 0, LZ4 = 2, ZSTD = 3 };
enum { DEFAULT_BLOCK_BYTES = 8192, SHORTEST_DEFAULT_BLOCK = 128 };

typedef struct {
    h5q_block_fn *decompress; /* or NULL */
    uint64_t size, element_size, block_elements;
} framing;

static bool load(const h5q_filter *filter, h5q_error *err) {
    switch (filter->value_count > COMPRESSOR ? filter->values[COMPRESSOR] : PLAIN) {
    case PLAIN: return true;
    case ZSTD: return h5q_zstd.load(filter, err);
    default: return h5q_lz4.load(filter, err);
    }
}

static bool read_framing(const h5q_stage *stage, h5q_cursor *in, framing *f) {
    uint32_t compressor = h5q_stage_value(stage, COMPRESSOR);
    *f = (framing){.size = in->size,
                   .element_size = h5q_stage_value(stage, ELEMENT_SIZE),
                   .block_elements = h5q_stage_value(stage, BLOCK_ELEMENTS)};
    if (!h5q_need(in, f->element_size > 0, "the element size is missing") ||
        !h5q_need(in, compressor == PLAIN || compressor == LZ4 || compressor == ZSTD, "unknown compressor"))
        return false;
    if (compressor != PLAIN) {
        f->decompress = compressor == LZ4 ? h5q_lz4_block : h5q_zstd_block;
        f->size = h5q_big_uint(in, 8);
        f->block_elements = h5q_big_uint(in, 4) / f->element_size;
    }
    if (f->block_elements == 0)
        f->block_elements = h5q_max(DEFAULT_BLOCK_BYTES / f->element_size / 8 * 8, SHORTEST_DEFAULT_BLOCK);
    return h5q_need(in, f->block_elements % 8 == 0, "the block size is not a multiple of 8");
}

/* A compressed block's rows pass through `out`, which they leave before it is written again. */
static const uint8_t *next_rows(h5q_stage *stage, h5q_cursor *in, const framing *f, uint8_t *out,
                                size_t size) {
    if (!f->decompress) return h5q_take(in, size);
    h5q_span block = h5q_counted_block(in);
    return block.data && f->decompress(stage, block, out, size) ? out : NULL;
}

static bool next_block(h5q_stage *stage, h5q_cursor *in, const framing *f, uint8_t *out, size_t size) {
    const uint8_t *rows = next_rows(stage, in, f, out, size);
    uint8_t *planes = rows ? h5q_stage_workspace(stage, size) : NULL;
    if (!planes) return false;
    size_t count = size / f->element_size;
    for (size_t at = 0; at < size; at += count) h5q_join_bit_planes(planes + at, rows + at, count / 8);
    h5q_unshuffle(out, (h5q_span){planes, size}, f->element_size);
    return true;
}

static bool decode(h5q_stage *stage) {
    h5q_cursor in = h5q_stage_cursor(stage);
    framing f;
    uint8_t *out = read_framing(stage, &in, &f) ? h5q_stage_output(stage, f.size) : NULL;
    if (!out) return false;
    uint64_t tail_size = f.size % (8 * f.element_size), shuffled = f.size - tail_size;
    for (uint64_t done = 0, size; done < shuffled; done += size) {
        size = h5q_min(f.block_elements * f.element_size, shuffled - done);
        if (!next_block(stage, &in, &f, out + done, size)) return false;
    }
    const uint8_t *tail = h5q_take(&in, tail_size);
    if (!tail) return false;
    memcpy(out + shuffled, tail, tail_size);
    stage->bytes = (h5q_span){out, f.size};
    return true;
}

const h5q_codec h5q_bitshuffle = {load, decode};
#else
const h5q_codec h5q_bitshuffle = {0};
#endif
