/* Filter 1: a zlib stream. */
#include "filter/filter.h"

#include <libdeflate.h>

/* No deflate stream expands more, so a few bytes cannot claim a large buffer. */
enum { BEST_RATIO = 1032 };

bool h5q_decode_deflate(h5q_stage *stage) {
    h5q_decoder *decoder = stage->decoder;
    if (!decoder->inflater) decoder->inflater = libdeflate_alloc_decompressor();
    if (!decoder->inflater) return h5q_stage_out_of_memory(stage);
    size_t room = h5q_min(stage->limit, h5q_mul(stage->bytes.size, BEST_RATIO)), size;
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decoder->inflater, stage->bytes.data, stage->bytes.size, out, room, &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return h5q_stage_overflow(stage);
    if (result != LIBDEFLATE_SUCCESS) return h5q_stage_damaged(stage);
    stage->bytes = (h5q_span){out, size};
    return true;
}
