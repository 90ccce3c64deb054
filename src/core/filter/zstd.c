/* Filter 32015: a Zstandard frame. */
#include "core/filter/blocks.h"

#ifdef H5Q_LIBZSTD
#include "core/base/shared_library.h"

#include <zstd.h>
#include <zstd_errors.h>

#define FUNCTIONS(F)                                                                                         \
    F(ZSTD_createDCtx)                                                                                       \
    F(ZSTD_freeDCtx)                                                                                         \
    F(ZSTD_decompressDCtx) F(ZSTD_getErrorCode) F(ZSTD_createCCtx) F(ZSTD_freeCCtx) F(ZSTD_compressCCtx)
H5Q_SHARED_LIBRARY(zstd, H5Q_LIBZSTD, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&zstd_library, err);
}

void h5q_free_zstd(ZSTD_DCtx *context) {
    zstd.ZSTD_freeDCtx(context);
}

/* `size` is the room on the way in. Decoding in one call needs no window, whatever the frame asks for. */
static bool decompress(h5q_stage *stage, h5q_span frame, uint8_t *out, size_t *size) {
    h5q_decoder *decoder = stage->decoder;
    if (!decoder->zstd) decoder->zstd = zstd.ZSTD_createDCtx();
    if (!decoder->zstd) return h5q_stage_out_of_memory(stage);
    *size = zstd.ZSTD_decompressDCtx(decoder->zstd, out, *size, frame.data, frame.size);
    switch (zstd.ZSTD_getErrorCode(*size)) {
    case ZSTD_error_no_error: return true;
    case ZSTD_error_dstSize_tooSmall: return h5q_stage_overflow(stage);
    default: return h5q_stage_damaged(stage);
    }
}

bool h5q_zstd_block(h5q_stage *stage, h5q_span block, uint8_t *out, size_t size) {
    size_t produced = size;
    return decompress(stage, block, out, &produced) && (produced == size || h5q_stage_damaged(stage));
}

static bool decode(h5q_stage *stage) {
    size_t size = stage->limit;
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out || !decompress(stage, stage->bytes, out, &size)) return false;
    stage->bytes = (h5q_span){out, size};
    return true;
}

void h5q_free_zstd_encoder(ZSTD_CCtx *context) {
    zstd.ZSTD_freeCCtx(context);
}

/* Level 0 is the library's default. */
size_t h5q_zstd_compress(h5q_stage *stage, int level, h5q_span block, uint8_t *out, size_t room) {
    h5q_encoder *encoder = stage->encoder;
    if (!encoder->zstd) encoder->zstd = zstd.ZSTD_createCCtx();
    if (encoder->zstd) {
        size_t size = zstd.ZSTD_compressCCtx(encoder->zstd, out, room, block.data, block.size, level);
        if (zstd.ZSTD_getErrorCode(size) == ZSTD_error_no_error) return size;
    }
    h5q_stage_out_of_memory(stage); /* with enough room, nothing else can fail */
    return 0;
}

static bool encode(h5q_stage *stage) {
    size_t room = h5q_compression_bound(stage->bytes.size);
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    size_t size = h5q_zstd_compress(stage, (int32_t)h5q_stage_value(stage, 0), stage->bytes, out, room);
    stage->bytes = (h5q_span){out, size};
    return size > 0;
}

const h5q_codec h5q_zstd = {load, decode, encode};
#else
const h5q_codec h5q_zstd = {0};
#endif

/* hdf5plugin cannot read a dataset whose filter records no level. */
const char *h5q_fit_zstd(h5q_fitting *fitting) {
    enum { DEFAULT_LEVEL = 3 };
    if (fitting->count == 0) fitting->values[fitting->count++] = DEFAULT_LEVEL;
    return NULL;
}
