/* Filter 1: a zlib stream. */
#include "core/filter/filter.h"

#include <libdeflate.h>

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

bool h5q_encode_deflate(h5q_stage *stage) {
    h5q_encoder *encoder = stage->encoder;
    uint32_t level = level_for_zlib[h5q_min(h5q_stage_value(stage, 0), HIGHEST_LEVEL)];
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
