/* Filter 32026: a Blosc2 frame around one chunk. blosc2_init is never called, on purpose: it registers
 * codecs that the library then looks for by running Python, which a file must not be able to ask for. */
#include "core/filter/blosc2_frame.h"

enum { REVISION, BLOCK_SIZE, TYPE_SIZE, CHUNK_SIZE, LEVEL, SHUFFLE, CODEC, RANK, DIMS };
enum { USUAL_LEVEL = 5, HIGHEST_LEVEL = 9, BYTE_SHUFFLE = 1, MOST_DIMS = 8 };

#ifdef H5Q_LIBBLOSC2
#include "core/base/shared_library.h"

#include <blosc2.h>

#define FUNCTIONS(F)                                                                                         \
    F(blosc2_create_dctx)                                                                                    \
    F(blosc2_decompress_ctx) F(blosc2_create_cctx) F(blosc2_compress_ctx) F(blosc2_free_ctx)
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

/* It declines a codec that is an add-on. Of the steps before the codec it takes only those that lose nothing.
 */
static bool encode(h5q_stage *stage) {
    h5q_span in = stage->bytes;
    h5q_blosc2_coding coding = {h5q_stage_value(stage, LEVEL), h5q_stage_value(stage, SHUFFLE),
                                h5q_stage_value(stage, CODEC)};
    uint32_t element_size = h5q_stage_value(stage, TYPE_SIZE), rank = h5q_stage_value(stage, RANK);
    if (stage->filter->value_count <= LEVEL) coding.level = USUAL_LEVEL;
    if (stage->filter->value_count <= SHUFFLE || coding.shuffle > BLOSC_DELTA) coding.shuffle = BYTE_SHUFFLE;
    if (rank > MOST_DIMS || stage->filter->value_count < DIMS + rank) rank = 0;
    if (coding.level > HIGHEST_LEVEL || coding.codec > BLOSC_ZSTD || in.size > BLOSC2_MAX_BUFFERSIZE ||
        element_size == 0 || element_size > in.size)
        return false;

    h5q_blosc2_frame frame;
    uint64_t tile = h5q_plan_blosc2_frame(&frame, in.size, element_size, rank,
                                          rank ? stage->filter->values + DIMS : NULL);
    blosc2_cparams settings = BLOSC2_CPARAMS_DEFAULTS;
    settings.compcode = (uint8_t)coding.codec;
    settings.clevel = (uint8_t)coding.level;
    settings.filters[BLOSC2_MAX_FILTERS - 1] = (uint8_t)coding.shuffle;
    settings.typesize = (int32_t)element_size;
    settings.blocksize = (int32_t)tile;

    size_t room = in.size + BLOSC2_MAX_OVERHEAD;
    uint8_t *out = h5q_stage_output(stage, room + 2 * (size_t)H5Q_BLOSC2_FRAME_ROOM);
    blosc2_context *context = out ? blosc2.blosc2_create_cctx(settings) : NULL;
    if (!context) return false;
    uint8_t *chunk = out + H5Q_BLOSC2_FRAME_ROOM;
    int size = blosc2.blosc2_compress_ctx(context, in.data, (int32_t)in.size, chunk, (int32_t)room);
    blosc2.blosc2_free_ctx(context);
    if (size > 0) stage->bytes = h5q_put_blosc2_frame(&frame, &coding, chunk, (size_t)size);
    return size > 0;
}

const h5q_codec h5q_blosc2 = {load, decode, encode};
#else
const h5q_codec h5q_blosc2 = {0};
#endif

const char *h5q_fit_blosc2(h5q_fitting *fitting) {
    enum { PRESENT_REVISION = 1 };
    const h5q_filtered_data *data = fitting->data;
    const h5q_type *item = data->type->type_class == H5Q_ARRAY ? data->type->base : data->type;
    uint32_t *values = fitting->values;
    values[REVISION] = PRESENT_REVISION;
    values[TYPE_SIZE] = (uint32_t)item->size;
    values[CHUNK_SIZE] = (uint32_t)(data->chunk_elements * data->type->size);
    if (fitting->count <= LEVEL) values[LEVEL] = USUAL_LEVEL;
    if (fitting->count <= SHUFFLE) values[SHUFFLE] = BYTE_SHUFFLE;
    fitting->count = RANK;
    if (data->rank > 1 && data->rank <= MOST_DIMS) {
        values[fitting->count++] = data->rank;
        for (unsigned d = 0; d < data->rank; d++) values[fitting->count++] = (uint32_t)data->chunk_dims[d];
    }
    return values[LEVEL] > HIGHEST_LEVEL ? "the level is not 0 to 9" : NULL;
}
