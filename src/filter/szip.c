/* Filter 4: the decoded size, then a CCSDS 121.0 stream in which each scanline is padded to whole blocks.
 * libaec's own szip interface would do, but it reports success on a stream that ends early. */
#include "filter/filter.h"
#include "filter/unshuffle.h"

#ifdef H5Q_LIBAEC
#include "base/shared_library.h"

#include <libaec.h>

#define FUNCTIONS(F) F(aec_decode_init) F(aec_decode) F(aec_decode_end)
H5Q_SHARED_LIBRARY(aec, H5Q_LIBAEC, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&aec_library, err);
}

enum { OPTIONS, BLOCK_PIXELS, PIXEL_BITS, LINE_PIXELS };
enum { OPTION_BIG_ENDIAN = 16, OPTION_PREDICTED = 32 };
enum { LONGEST_BLOCK = 32, MOST_BLOCKS_PER_LINE = 4096, WIDEST_SAMPLE = 4 };

/* Pixels of 32 and 64 bits are shuffled, and coded byte by byte. */
static bool is_shuffled(uint32_t pixel_bits) {
    return pixel_bits == 32 || pixel_bits == 64;
}

static bool configure(const h5q_stage *stage, struct aec_stream *stream) {
    uint32_t options = h5q_stage_value(stage, OPTIONS), block = h5q_stage_value(stage, BLOCK_PIXELS),
             bits = h5q_stage_value(stage, PIXEL_BITS), line = h5q_stage_value(stage, LINE_PIXELS);
    if (block == 0 || block % 2 || block > LONGEST_BLOCK) return false;
    stream->block_size = block;
    stream->rsi = (unsigned)h5q_divide_up(line, block);
    stream->bits_per_sample = is_shuffled(bits) ? 8 : bits;
    stream->flags = (options & OPTION_BIG_ENDIAN ? AEC_DATA_MSB : 0) |
                    (options & OPTION_PREDICTED ? AEC_DATA_PREPROCESS : 0);
    return line > 0 && stream->rsi <= MOST_BLOCKS_PER_LINE && bits > 0 && stream->bits_per_sample <= 32;
}

static bool next_bytes(struct aec_stream *stream, uint8_t *out, size_t size) {
    stream->next_out = out;
    stream->avail_out = size;
    return aec.aec_decode(stream, AEC_FLUSH) == AEC_OK && stream->avail_out == 0;
}

static bool read_lines(struct aec_stream *stream, size_t line_pixels, uint8_t *out, size_t size) {
    size_t sample = stream->bits_per_sample > 16 ? 4 : h5q_divide_up(stream->bits_per_sample, 8);
    size_t line = line_pixels * sample, padding = (stream->rsi * stream->block_size - line_pixels) * sample;
    uint8_t unused[LONGEST_BLOCK * WIDEST_SAMPLE];
    for (; padding > 0 && size > line; out += line, size -= line)
        if (!next_bytes(stream, out, line) || !next_bytes(stream, unused, padding)) return false;
    return next_bytes(stream, out, size);
}

static bool read_samples(h5q_stage *stage, h5q_cursor *in, uint8_t *out, size_t size) {
    struct aec_stream stream = {.next_in = in->bytes + in->position, .avail_in = h5q_left(in)};
    if (!configure(stage, &stream)) return h5q_stage_reject(stage, "bad parameters");
    if (aec.aec_decode_init(&stream) != AEC_OK) return h5q_stage_out_of_memory(stage);
    bool is_whole = read_lines(&stream, h5q_stage_value(stage, LINE_PIXELS), out, size);
    aec.aec_decode_end(&stream);
    return is_whole || h5q_stage_damaged(stage);
}

static bool decode(h5q_stage *stage) {
    h5q_cursor in = h5q_stage_cursor(stage);
    uint32_t size = h5q_u32(&in), bits = h5q_stage_value(stage, PIXEL_BITS);
    uint8_t *out = h5q_ok(stage->err) ? h5q_stage_output(stage, size) : NULL;
    uint8_t *samples = out && is_shuffled(bits) ? h5q_stage_workspace(stage, size) : out;
    if (!samples || !read_samples(stage, &in, samples, size)) return false;
    if (is_shuffled(bits)) h5q_unshuffle(out, (h5q_span){samples, size}, bits / 8);
    stage->bytes = (h5q_span){out, size};
    return true;
}

const h5q_codec h5q_szip = {load, decode};
#else
const h5q_codec h5q_szip = {0};
#endif
