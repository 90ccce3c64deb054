/* Filter 1: a zlib stream. */
#include "core/filter/filter.h"

#include <libdeflate.h>
#include <string.h>

/* No deflate stream expands more, so a few bytes cannot claim a large buffer. */
enum { BEST_RATIO = 1032 };

bool h5q_decode_deflate(h5q_stage *stage) {
    h5q_decoder *decoder = stage->decoder;
    if (!decoder->inflater) decoder->inflater = libdeflate_alloc_decompressor();
    if (!decoder->inflater) return h5q_stage_out_of_memory(stage);
    size_t room = h5q_min(stage->limit, h5q_mul(stage->bytes.size, BEST_RATIO)), used, size;
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    enum libdeflate_result result = libdeflate_zlib_decompress_ex(decoder->inflater, stage->bytes.data,
                                                                  stage->bytes.size, out, room, &used, &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return h5q_stage_overflow(stage);
    if (result != LIBDEFLATE_SUCCESS) return h5q_stage_damaged(stage);
    return h5q_stage_finish(stage, used, (h5q_span){out, size});
}

enum { USUAL_LEVEL = 6, HIGHEST_LEVEL = 9 };

const char *h5q_fit_deflate(h5q_fitting *fitting) {
    if (fitting->count == 0) fitting->values[0] = USUAL_LEVEL;
    fitting->count = 1;
    return fitting->values[0] > HIGHEST_LEVEL ? "the level is not 0 to 9" : NULL;
}

/* A file records zlib's level. For each, this is libdeflate's fastest level that is no larger, both in sum
 * and in the geometric mean, on 117 samples of real and simulated data with and without shuffling. */
static const uint8_t level_for_zlib[HIGHEST_LEVEL + 1] = {0, 1, 1, 2, 2, 3, 5, 5, 6, 8};

/* Numbers of 1, 2, 4 and 8 bytes all repeat with this period. */
enum { PERIOD = sizeof(uint64_t) };

static bool repeats(const uint8_t *bytes, size_t size) {
    return size > PERIOD && memcmp(bytes, bytes + PERIOD, size - PERIOD) == 0;
}

/* Whether most of the bytes lie in runs of one number, as in a mask or a sparse frame. A sample tells. */
static bool is_mostly_runs(h5q_span bytes) {
    enum { SAMPLES = 61, SAMPLE_SIZE = 2 * PERIOD };
    if (bytes.size < SAMPLE_SIZE) return false;
    size_t step = (bytes.size - SAMPLE_SIZE) / SAMPLES, runs = 0;
    for (size_t i = 0; i < SAMPLES; i++) runs += repeats(bytes.data + i * step, SAMPLE_SIZE);
    return runs > SAMPLES * 3 / 4;
}

static bool deflate_at(h5q_stage *stage, uint32_t level) {
    h5q_encoder *encoder = stage->encoder;
    if (!encoder->deflater || encoder->deflate_level != level) {
        libdeflate_free_compressor(encoder->deflater);
        encoder->deflater = libdeflate_alloc_compressor((int)level);
        encoder->deflate_level = level;
    }
    if (!encoder->deflater) return h5q_stage_out_of_memory(stage);
    size_t room = libdeflate_zlib_compress_bound(encoder->deflater, stage->bytes.size);
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    size_t size =
        libdeflate_zlib_compress(encoder->deflater, stage->bytes.data, stage->bytes.size, out, room);
    stage->bytes = (h5q_span){out, size};
    return true;
}

static bool deflate_constant(h5q_stage *stage, uint32_t level) {
    h5q_constant_chunk *last = &stage->encoder->constant;
    size_t size = stage->bytes.size;
    uint64_t pattern;
    memcpy(&pattern, stage->bytes.data, sizeof pattern);
    if (last->size == size && last->pattern == pattern && last->level == level) {
        uint8_t *out = h5q_stage_output(stage, last->deflated_size);
        if (out)
            stage->bytes =
                (h5q_span){memcpy(out, last->deflated.data, last->deflated_size), last->deflated_size};
        return out != NULL;
    }
    last->size = 0;
    if (!deflate_at(stage, level) || !h5q_buffer_reserve(&last->deflated, stage->bytes.size, stage->err))
        return false;
    memcpy(last->deflated.data, stage->bytes.data, stage->bytes.size);
    *last = (h5q_constant_chunk){pattern, size, level, last->deflated, stage->bytes.size};
    return true;
}

bool h5q_encode_deflate(h5q_stage *stage) {
    uint32_t level = level_for_zlib[h5q_min(h5q_stage_value(stage, 0), HIGHEST_LEVEL)];
    /* On runs, libdeflate's level 1 is slower than zlib, and takes twice as long as its own level 2. */
    if (level == 1 && is_mostly_runs(stage->bytes)) level = 2;
    bool is_constant = level > 0 && repeats(stage->bytes.data, stage->bytes.size);
    return is_constant ? deflate_constant(stage, level) : deflate_at(stage, level);
}
