/* Filter 32001: one Blosc buffer, whose header says all that decoding needs. */
#include "core/filter/filter.h"

enum { REVISION, FORMAT, TYPE_SIZE, CHUNK_SIZE, LEVEL, SHUFFLE, CODEC };
enum { USUAL_LEVEL = 5, HIGHEST_LEVEL = 9, BYTE_SHUFFLE = 1, BIT_SHUFFLE = 2 };

#ifdef H5Q_LIBBLOSC
#include "core/base/shared_library.h"

#include <blosc.h>

#define FUNCTIONS(F)                                                                                         \
    F(blosc_cbuffer_validate) F(blosc_decompress_ctx) F(blosc_compress_ctx) F(blosc_compcode_to_compname)
H5Q_SHARED_LIBRARY(blosc, H5Q_LIBBLOSC, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&blosc_library, err);
}

enum { STORED_SIZE_AT = 12, THREADS = 1 };

static bool decode(h5q_stage *stage) {
    /* The library takes no input size: it believes the header. */
    h5q_cursor header = h5q_stage_cursor(stage), whole = header;
    h5q_skip(&header, STORED_SIZE_AT);
    size_t stored_size = h5q_u32(&header), size;
    const uint8_t *in = h5q_take(&whole, stored_size);
    if (!in) return false;
    if (blosc.blosc_cbuffer_validate(in, stored_size, &size) != 0) return h5q_stage_damaged(stage);
    uint8_t *out = h5q_stage_output(stage, size);
    if (!out) return false;
    if (blosc.blosc_decompress_ctx(in, out, size, THREADS) != (int)size) return h5q_stage_damaged(stage);
    return h5q_stage_finish(stage, stored_size, (h5q_span){out, size});
}

/* It declines data that it cannot shrink, and a codec that the library lacks. */
static bool encode(h5q_stage *stage) {
    enum { ANY_BLOCK_SIZE = 0 };
    h5q_span in = stage->bytes;
    size_t count = stage->filter->value_count;
    uint32_t level = count > LEVEL ? h5q_stage_value(stage, LEVEL) : USUAL_LEVEL;
    uint32_t shuffle = count > SHUFFLE ? h5q_stage_value(stage, SHUFFLE) : BYTE_SHUFFLE;
    const char *codec;
    if (level > HIGHEST_LEVEL || shuffle > BIT_SHUFFLE || in.size > BLOSC_MAX_BUFFERSIZE ||
        blosc.blosc_compcode_to_compname((int)h5q_stage_value(stage, CODEC), &codec) < 0)
        return false;
    uint8_t *out = h5q_stage_output(stage, in.size);
    if (!out) return false;
    int size =
        blosc.blosc_compress_ctx((int)level, (int)shuffle, h5q_max(h5q_stage_value(stage, TYPE_SIZE), 1),
                                 in.size, in.data, out, in.size, codec, ANY_BLOCK_SIZE, THREADS);
    if (size > 0) stage->bytes = (h5q_span){out, (size_t)size};
    return size > 0;
}

const h5q_codec h5q_blosc = {load, decode, encode};
#else
const h5q_codec h5q_blosc = {0};
#endif

const char *h5q_fit_blosc(h5q_fitting *fitting) {
    enum { PRESENT_VERSION = 2, LARGEST_TYPE = 255 };
    const h5q_type *type = fitting->data->type, *item = type->type_class == H5Q_ARRAY ? type->base : type;
    uint32_t *values = fitting->values;
    values[REVISION] = values[FORMAT] = PRESENT_VERSION;
    values[TYPE_SIZE] = item->size <= LARGEST_TYPE ? (uint32_t)item->size : 1;
    values[CHUNK_SIZE] = (uint32_t)(fitting->data->chunk_elements * type->size);
    fitting->count = h5q_max(fitting->count, LEVEL);
    return values[LEVEL] > HIGHEST_LEVEL || values[SHUFFLE] > BIT_SHUFFLE ? "bad level or shuffle" : NULL;
}
