/* Filter 4: the decoded size, then a CCSDS 121.0 stream in which each scanline is padded to whole blocks.
 * libaec's own szip interface would do, but it reports success on a stream that ends early. */
#include "core/filter/filter.h"
#include "core/filter/unshuffle.h"

enum { OPTIONS, BLOCK_PIXELS, PIXEL_BITS, LINE_PIXELS, VALUES };
enum {
    OPTION_ALLOW_K13 = 1,
    OPTION_CHIP = 2,
    OPTION_LITTLE_ENDIAN = 8,
    OPTION_BIG_ENDIAN = 16,
    OPTION_PREDICTED = 32,
    OPTION_RAW = 128
};
enum { LONGEST_BLOCK = 32, MOST_BLOCKS_PER_LINE = 4096, WIDEST_SAMPLE = 4 };

#ifdef H5Q_LIBAEC
#include "core/base/shared_library.h"

#include <libaec.h>

#define FUNCTIONS(F) F(aec_decode_init) F(aec_decode) F(aec_decode_end) F(aec_buffer_encode)
H5Q_SHARED_LIBRARY(aec, H5Q_LIBAEC, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&aec_library, err);
}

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

static size_t sample_size(const struct aec_stream *stream) {
    return stream->bits_per_sample > 16 ? WIDEST_SAMPLE : h5q_divide_up(stream->bits_per_sample, 8);
}

static bool next_bytes(struct aec_stream *stream, uint8_t *out, size_t size) {
    stream->next_out = out;
    stream->avail_out = size;
    return aec.aec_decode(stream, AEC_FLUSH) == AEC_OK && stream->avail_out == 0;
}

static bool read_lines(struct aec_stream *stream, size_t line_pixels, uint8_t *out, size_t size) {
    size_t sample = sample_size(stream);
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

/* The coder would drop the bits of a sample that lie above its precision. */
static bool samples_fit(const struct aec_stream *stream, h5q_span samples) {
    unsigned size = (unsigned)sample_size(stream);
    if (samples.size % size) return false;
    if (stream->bits_per_sample == 8 * size) return true;
    uint64_t seen = 0;
    for (size_t at = 0; at < samples.size; at += size) seen |= h5q_load_le(samples.data + at, size);
    if (stream->flags & AEC_DATA_MSB) seen = __builtin_bswap64(seen) >> (64 - 8 * size);
    return seen >> stream->bits_per_sample == 0;
}

/* Repeating the last sample costs the fewest bits. */
static void pad_lines(uint8_t *out, h5q_span samples, size_t sample, size_t line, size_t padded_line) {
    for (size_t done = 0; done < samples.size; done += line, out += padded_line) {
        size_t size = h5q_min(line, samples.size - done);
        memcpy(out, samples.data + done, size);
        for (size_t at = size; at < padded_line; at++) out[at] = out[at - sample];
    }
}

/* It declines data that it cannot shrink, counting the size in front. If libhdf5 later replaces a chunk by
 * one of the same size that skips the filter, it fails to record that. */
static bool encode(h5q_stage *stage) {
    h5q_span samples = stage->bytes;
    uint32_t bits = h5q_stage_value(stage, PIXEL_BITS);
    struct aec_stream stream = {0};
    if (!configure(stage, &stream) || !samples_fit(&stream, samples) || samples.size > UINT32_MAX ||
        samples.size <= sizeof(uint32_t) || (is_shuffled(bits) && samples.size % (bits / 8)))
        return false;
    size_t sample = sample_size(&stream), line = h5q_stage_value(stage, LINE_PIXELS) * sample;
    size_t padded_line = sample * stream.rsi * stream.block_size;
    size_t padded_size = h5q_divide_up(samples.size, line) * padded_line;
    uint8_t *out = h5q_stage_output(stage, sizeof(uint32_t) + samples.size);
    uint8_t *padded = out ? h5q_stage_workspace(stage, padded_size) : NULL;
    if (!padded) return false;
    if (is_shuffled(bits)) {
        h5q_shuffle(out, samples, bits / 8);
        samples.data = out;
    }
    pad_lines(padded, samples, sample, line, padded_line);

    stream.flags |= AEC_NOT_ENFORCE; /* szip allows any even block size */
    stream.next_in = padded;
    stream.avail_in = padded_size;
    stream.next_out = out + sizeof(uint32_t);
    stream.avail_out = samples.size - sizeof(uint32_t);
    int result = aec.aec_buffer_encode(&stream);
    if (result == AEC_MEM_ERROR) return h5q_stage_out_of_memory(stage);
    if (result != AEC_OK || stream.avail_out == 0) return false;
    h5q_store_le(out, sizeof(uint32_t), samples.size);
    stage->bytes = (h5q_span){out, sizeof(uint32_t) + stream.total_out};
    return true;
}

const h5q_codec h5q_szip = {load, decode, encode};
#else
const h5q_codec h5q_szip = {0};
#endif

/* Elements that are no numbers, or are wider than any pixel, are coded byte by byte. */
static uint32_t pixel_bits(const h5q_type *type) {
    enum { WIDEST_UNSHUFFLED = 24 };
    while (type->type_class == H5Q_ARRAY || type->type_class == H5Q_ENUM) type = type->base;
    if (type->precision == 0 || type->size > sizeof(uint64_t) || !h5q_is_power_of_two(type->size)) return 8;
    uint32_t bits = type->bit_offset ? 8 * (uint32_t)type->size : type->precision;
    if (bits <= WIDEST_UNSHUFFLED) return bits;
    return bits <= 32 ? 32 : 64;
}

const char *h5q_fit_szip(h5q_fitting *fitting) {
    enum { USUAL_BLOCK = 8, BLOCKS_PER_LINE = 128 };
    const h5q_filtered_data *data = fitting->data;
    uint32_t *values = fitting->values;
    if (fitting->count <= OPTIONS) values[OPTIONS] = OPTION_PREDICTED;
    if (fitting->count <= BLOCK_PIXELS) values[BLOCK_PIXELS] = USUAL_BLOCK;
    uint64_t block = values[BLOCK_PIXELS];
    if (block == 0 || block % 2 || block > LONGEST_BLOCK)
        return "the pixels per block are not even and 2 to 32";
    uint64_t row = data->chunk_dims[data->rank - 1];
    uint64_t line = row < block ? h5q_max(data->chunk_elements, block) : row;

    values[OPTIONS] &= ~(uint32_t)(OPTION_CHIP | OPTION_LITTLE_ENDIAN | OPTION_BIG_ENDIAN);
    values[OPTIONS] |= OPTION_ALLOW_K13 | OPTION_RAW |
                       (data->type->order == H5Q_BIG_ENDIAN ? OPTION_BIG_ENDIAN : OPTION_LITTLE_ENDIAN);
    values[PIXEL_BITS] = pixel_bits(data->type);
    values[LINE_PIXELS] = (uint32_t)h5q_min(line, block * BLOCKS_PER_LINE);
    fitting->count = VALUES;
    return NULL;
}
