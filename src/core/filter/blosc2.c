/* Filter 32026: a Blosc2 frame around one chunk. blosc2_init is never called, on purpose: it registers
 * codecs that the library then looks for by running Python, which a file must not be able to ask for. */
#include "core/filter/blosc2_frame.h"

#ifdef H5Q_LIBBLOSC2
#include "core/base/shared_library.h"

#include <blosc2.h>

#define FUNCTIONS(F) F(blosc2_create_dctx) F(blosc2_decompress_ctx) F(blosc2_free_ctx)
H5Q_SHARED_LIBRARY(blosc2, H5Q_LIBBLOSC2, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&blosc2_library, err);
}

enum { INDEX_ENTRY = 8, ALL_ZEROS = 0x81, MOST_PADDING = 32 };

/* The library sizes its scratch by these fields, and lets some negative ones through. */
static bool has_sound_sizes(h5q_span chunk, size_t size) {
    enum { SIZE_AT = 4, BLOCK_SIZE_AT = 8, STORED_SIZE_AT = 12 };
    return chunk.size >= BLOSC_EXTENDED_HEADER_LENGTH && chunk.size <= INT32_MAX && size <= INT32_MAX &&
           h5q_load_le(chunk.data + SIZE_AT, 4) == size &&
           h5q_load_le(chunk.data + BLOCK_SIZE_AT, 4) <= size &&
           h5q_load_le(chunk.data + STORED_SIZE_AT, 4) <= chunk.size;
}

static bool decompress(h5q_stage *stage, h5q_span chunk, uint8_t *out, size_t size) {
    if (!has_sound_sizes(chunk, size)) return h5q_stage_damaged(stage);
    blosc2_context *context = blosc2.blosc2_create_dctx(BLOSC2_DPARAMS_DEFAULTS);
    if (!context) return h5q_stage_out_of_memory(stage);
    int result = blosc2.blosc2_decompress_ctx(context, chunk.data, (int32_t)chunk.size, out, (int32_t)size);
    blosc2.blosc2_free_ctx(context);
    return result == (int)size ||
           h5q_stage_reject(stage, "the stream is damaged, or needs a plugin of Blosc2's own");
}

static bool read_zeros(h5q_stage *stage, const h5q_blosc2_frame *frame, uint8_t *out) {
    uint8_t entry[INDEX_ENTRY] = {0};
    if (!decompress(stage, frame->chunk, entry, sizeof entry)) return false;
    memset(out, 0, frame->size);
    return entry[INDEX_ENTRY - 1] == ALL_ZEROS || h5q_stage_reject(stage, "the frame holds no values");
}

static bool read_tiles(h5q_stage *stage, const h5q_blosc2_frame *frame, uint8_t *out) {
    if (frame->padded_size / MOST_PADDING > frame->size) return h5q_stage_overflow(stage);
    uint8_t *tiles = h5q_stage_workspace(stage, frame->padded_size);
    if (!tiles || !decompress(stage, frame->chunk, tiles, frame->padded_size)) return false;
    h5q_join_blosc2_tiles(frame, out, tiles);
    return true;
}

static bool read_array(h5q_stage *stage, const h5q_blosc2_frame *frame, uint8_t *out) {
    if (frame->is_index) return read_zeros(stage, frame, out);
    return frame->rank ? read_tiles(stage, frame, out) : decompress(stage, frame->chunk, out, frame->size);
}

static bool decode(h5q_stage *stage) {
    h5q_blosc2_frame frame;
    uint8_t *out = h5q_read_blosc2_frame(stage, &frame) ? h5q_stage_output(stage, frame.size) : NULL;
    if (!out || !read_array(stage, &frame, out)) return false;
    stage->bytes = (h5q_span){out, frame.size};
    return true;
}

const h5q_codec h5q_blosc2 = {.load = load, .decode = decode};
#else
const h5q_codec h5q_blosc2 = {0};
#endif
