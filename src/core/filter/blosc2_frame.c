/* The header is MessagePack, but with every number at a fixed width, so its fields have fixed places.
 * libblosc2 could read it, but would allocate whatever the header claims. */
#include "core/filter/blosc2_frame.h"

enum { HEADER_SIZE_AT = 11, SIZE_AT = 30, STORED_SIZE_AT = 39, ELEMENT_SIZE_AT = 48, LAYER_COUNT_AT = 92 };
enum { SHORT_LENGTH = 0x1f, LAYER_PREFIX = 5 };

static const char magic[] = H5Q_BLOSC2_MAGIC;

static uint64_t field_at(h5q_cursor *c, size_t position, unsigned width) {
    c->position = 0;
    h5q_skip(c, position);
    return h5q_big_uint(c, width);
}

/* A number after its one-byte MessagePack tag. */
static uint64_t tagged(h5q_cursor *c, unsigned width) {
    h5q_skip(c, 1);
    return h5q_big_uint(c, width);
}

static bool is_named(h5q_span name, const char *text) {
    return name.data && name.size == strlen(text) && memcmp(name.data, text, name.size) == 0;
}

/* Where the layer that describes the tiles is, or 0. Layers are a map from names to places. */
static size_t find_tiling(h5q_cursor *c) {
    for (uint64_t count = field_at(c, LAYER_COUNT_AT, 2); count-- && h5q_ok(c->err);) {
        size_t length = h5q_u8(c) & SHORT_LENGTH;
        h5q_span name = {h5q_take(c, length), length};
        size_t place = tagged(c, 4);
        if (is_named(name, "b2nd") || is_named(name, "caterva")) return place;
    }
    return 0;
}

static void read_dims(h5q_cursor *c, unsigned rank, unsigned width, uint64_t *dims) {
    h5q_skip(c, 1);
    for (unsigned d = 0; d < rank; d++) dims[d] = tagged(c, width);
}

/* The layer is a list: version, rank, and the dimensions of the array, of its chunk and of a tile. */
static bool read_tiling(h5q_cursor *c, size_t place, h5q_blosc2_frame *frame) {
    uint64_t chunk_dims[H5Q_BLOSC2_MAX_RANK] = {0}, padded_size = frame->element_size;
    frame->rank = (unsigned)field_at(c, place + LAYER_PREFIX + 2, 1);
    if (!h5q_need(c, frame->rank > 0 && frame->rank <= H5Q_BLOSC2_MAX_RANK, "bad rank")) return false;
    read_dims(c, frame->rank, 8, frame->dims);
    read_dims(c, frame->rank, 4, chunk_dims);
    read_dims(c, frame->rank, 4, frame->tile_dims);
    for (unsigned d = 0; d < frame->rank; d++) {
        if (!h5q_need(c, frame->dims[d] == chunk_dims[d], "the frame holds several chunks") ||
            !h5q_need(c, frame->dims[d] > 0 && frame->tile_dims[d] > 0, "a dimension is 0"))
            return false;
        padded_size = h5q_mul(padded_size, h5q_round_up(frame->dims[d], frame->tile_dims[d]));
    }
    frame->size = h5q_mul(frame->element_size, h5q_product(frame->dims, frame->rank));
    return h5q_need(c, padded_size == frame->padded_size, "the tiles do not match the data's size");
}

bool h5q_read_blosc2_frame(const h5q_stage *stage, h5q_blosc2_frame *frame) {
    h5q_cursor c = h5q_stage_cursor(stage);
    if (!h5q_need(&c, c.size >= sizeof magic && memcmp(c.bytes, magic, sizeof magic) == 0, "not a frame"))
        return false;
    size_t header_size = field_at(&c, HEADER_SIZE_AT, 4);
    if (!h5q_need(&c, header_size < c.size, "ends too soon")) return false;
    *frame = (h5q_blosc2_frame){.chunk = {c.bytes + header_size, c.size - header_size}};
    frame->size = frame->padded_size = field_at(&c, SIZE_AT, 8);
    frame->is_index = field_at(&c, STORED_SIZE_AT, 8) == 0;
    frame->element_size = field_at(&c, ELEMENT_SIZE_AT, 4);
    size_t place = find_tiling(&c);
    return h5q_need(&c, frame->element_size > 0, "the element size is 0") &&
           (!place || read_tiling(&c, place, frame));
}

/* Where among the tiles an element is, given its row-major index in the array. */
static uint64_t tiled_index(const h5q_blosc2_frame *frame, uint64_t index) {
    uint64_t tile = 0, within = 0, tile_stride = 1, stride = 1;
    for (unsigned d = frame->rank; d--; index /= frame->dims[d]) {
        uint64_t coordinate = index % frame->dims[d], edge = frame->tile_dims[d];
        tile += coordinate / edge * tile_stride;
        within += coordinate % edge * stride;
        tile_stride *= h5q_divide_up(frame->dims[d], edge);
        stride *= edge;
    }
    return tile * stride + within;
}

void h5q_join_blosc2_tiles(const h5q_blosc2_frame *frame, uint8_t *out, const uint8_t *tiles) {
    uint64_t size = frame->element_size, row = frame->dims[frame->rank - 1],
             edge = frame->tile_dims[frame->rank - 1];
    for (uint64_t index = 0, run; index * size < frame->size; index += run) {
        run = h5q_min(edge, row - index % row);
        memcpy(out + index * size, tiles + tiled_index(frame, index) * size, run * size);
    }
}
