/* Filter 32008: blocks of elements, each stored as one row per bit and perhaps compressed. A block holds a
 * multiple of 8 elements; the few that remain follow unchanged. */
#include "core/filter/bit_planes.h"
#include "core/filter/blocks.h"
#include "core/filter/unshuffle.h"

enum { MAJOR_VERSION, MINOR_VERSION, ELEMENT_SIZE, BLOCK_ELEMENTS, COMPRESSOR, LEVEL };
enum { PLAIN = 0, LZ4 = 2, ZSTD = 3 };

static bool is_known_compressor(uint32_t compressor) {
    return compressor == PLAIN || compressor == LZ4 || compressor == ZSTD;
}

#if defined(H5Q_LIBLZ4) && defined(H5Q_LIBZSTD)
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

static uint64_t default_block(uint64_t element_size) {
    return h5q_max(DEFAULT_BLOCK_BYTES / element_size / 8 * 8, SHORTEST_DEFAULT_BLOCK);
}

static bool read_framing(const h5q_stage *stage, h5q_cursor *in, framing *f) {
    uint32_t compressor = h5q_stage_value(stage, COMPRESSOR);
    *f = (framing){.size = in->size,
                   .element_size = h5q_stage_value(stage, ELEMENT_SIZE),
                   .block_elements = h5q_stage_value(stage, BLOCK_ELEMENTS)};
    if (!h5q_need(in, f->element_size > 0, "the element size is missing") ||
        !h5q_need(in, is_known_compressor(compressor), "unknown compressor"))
        return false;
    if (compressor != PLAIN) {
        f->decompress = compressor == LZ4 ? h5q_lz4_block : h5q_zstd_block;
        f->size = h5q_big_uint(in, H5Q_TOTAL_SIZE_WIDTH);
        f->block_elements = h5q_big_uint(in, H5Q_BLOCK_SIZE_WIDTH) / f->element_size;
    }
    if (f->block_elements == 0) f->block_elements = default_block(f->element_size);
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
    return h5q_stage_finish(stage, in.position, (h5q_span){out, f.size});
}

/* Returns the size of what it stored, or 0. */
static size_t encode_block(h5q_stage *stage, h5q_span block, uint8_t *out) {
    uint32_t element_size = h5q_stage_value(stage, ELEMENT_SIZE),
             compressor = h5q_stage_value(stage, COMPRESSOR);
    uint8_t *planes = h5q_stage_workspace(stage, 2 * block.size);
    if (!planes) return 0;
    uint8_t *rows = compressor == PLAIN ? out : planes + block.size;
    size_t count = block.size / element_size;
    h5q_shuffle(planes, block, element_size);
    for (size_t at = 0; at < block.size; at += count) h5q_split_bit_planes(rows + at, planes + at, count / 8);
    if (compressor == PLAIN) return block.size;

    block.data = rows;
    uint8_t *place = out + H5Q_BLOCK_SIZE_WIDTH;
    size_t room = h5q_compression_bound(block.size);
    size_t size = compressor == LZ4
                      ? h5q_lz4_compress(block, place, room)
                      : h5q_zstd_compress(stage, (int32_t)h5q_stage_value(stage, LEVEL), block, place, room);
    h5q_store_big(out, H5Q_BLOCK_SIZE_WIDTH, size);
    return size ? H5Q_BLOCK_SIZE_WIDTH + size : 0;
}

static bool encode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    uint64_t element_size = h5q_stage_value(stage, ELEMENT_SIZE),
             chosen = h5q_stage_value(stage, BLOCK_ELEMENTS);
    uint32_t compressor = h5q_stage_value(stage, COMPRESSOR);
    if (element_size == 0 || in.size % element_size || chosen % 8 || !is_known_compressor(compressor))
        return false;
    uint64_t block_size = (chosen ? chosen : default_block(element_size)) * element_size;
    if (block_size > UINT32_MAX) return false;
    size_t tail_size = in.size % (8 * element_size), shuffled = in.size - tail_size;
    size_t block_room = H5Q_BLOCK_SIZE_WIDTH + h5q_compression_bound(h5q_min(block_size, in.size));
    uint8_t *out = h5q_stage_output(stage, (h5q_divide_up(in.size, block_size) + 1) * block_room);
    if (!out) return false;

    size_t size = compressor == PLAIN ? 0 : h5q_store_block_sizes(out, in.size, block_size);
    for (size_t done = 0; done < shuffled; done += block_size) {
        h5q_span block = {in.data + done, h5q_min(block_size, shuffled - done)};
        size_t stored = encode_block(stage, block, out + size);
        if (stored == 0) return false;
        size += stored;
    }
    memcpy(out + size, in.data + shuffled, tail_size);
    stage->bytes = (h5q_span){out, size + tail_size};
    return true;
}

const h5q_codec h5q_bitshuffle = {load, decode, encode};
#else
const h5q_codec h5q_bitshuffle = {0};
#endif

const char *h5q_fit_bitshuffle(h5q_fitting *fitting) {
    enum { PRESENT_MINOR_VERSION = 4 };
    uint32_t *values = fitting->values;
    if (!values[MAJOR_VERSION] && !values[MINOR_VERSION]) values[MINOR_VERSION] = PRESENT_MINOR_VERSION;
    values[ELEMENT_SIZE] = (uint32_t)fitting->data->type->size;
    fitting->count = h5q_max(fitting->count, BLOCK_ELEMENTS);
    if (values[BLOCK_ELEMENTS] % 8) return "the block size is not a multiple of 8";
    return is_known_compressor(values[COMPRESSOR]) ? NULL : "unknown compressor";
}
