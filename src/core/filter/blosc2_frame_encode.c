/* A frame is a header, the chunks, an index of the chunks, and a trailer. The header and the trailer are
 * MessagePack, in which each number has a tag and is big-endian. */
#include "core/filter/blosc2_frame.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

/* MessagePack's tags. The first two have a count added. */
enum {
    SHORT_LIST = 0x90,
    SHORT_STRING = 0xa0,
    FALSE = 0xc2,
    BYTES_32 = 0xc6,
    UINT_16 = 0xcd,
    UINT_64 = 0xcf
};
enum {
    INT_16 = 0xd1,
    INT_32 = 0xd2,
    INT_64 = 0xd3,
    EXTENSION_16 = 0xd8,
    STRING_32 = 0xdb,
    LIST_16 = 0xdc,
    MAP_16 = 0xde
};

enum { PLAIN_HEADER_SIZE = 97, BLOCK_SIZE_IN_CHUNK = 8, FILTER_SLOTS = 6 };

/* A chunk that is stored plain and holds the one offset, 0; then a trailer with no layers and no fingerprint.
 */
static const uint8_t index_chunk[40] = {5, 1, 7, 8, [4] = 8, [8] = 8, [12] = sizeof index_chunk};
static const uint8_t trailer[35] = {0x94, 1, 0x93, 0xcd, 0, 6, 0xde,           0,   0, 0xdc,
                                    0,    0, 0xce, 0,    0, 0, sizeof trailer, 0xd8};

uint64_t h5q_plan_blosc2_frame(h5q_blosc2_frame *frame, uint64_t size, uint64_t element_size, unsigned rank,
                               const uint32_t *dims) {
    enum { USUAL_TILE = 128 << 10, LARGEST_TILE = 256 << 20 };
    assert(rank <= H5Q_BLOSC2_MAX_RANK);
    *frame = (h5q_blosc2_frame){.size = size, .padded_size = size, .element_size = element_size};
    for (unsigned d = 0; d < rank; d++) frame->dims[d] = dims[d];
    if (rank < 2 || size == 0 || h5q_mul(h5q_product(frame->dims, rank), element_size) != size) return 0;

    /* A tile takes the last dimensions whole, and then the least divisor of one that makes it large enough.
     */
    uint64_t tile = element_size;
    for (unsigned d = rank; d--;) {
        uint64_t edge = h5q_min(h5q_divide_up(USUAL_TILE, tile), dims[d]);
        while (dims[d] % edge) edge++;
        frame->tile_dims[d] = edge;
        tile *= edge;
    }
    if (tile > LARGEST_TILE) return 0;
    frame->rank = rank;
    return tile;
}

static uint8_t *put_tagged(uint8_t *out, unsigned tag, unsigned width, uint64_t value) {
    *out = (uint8_t)tag;
    h5q_store_big(out + 1, width, value);
    return out + 1 + width;
}

static uint8_t *put_bytes(uint8_t *out, const void *bytes, size_t size) {
    memcpy(out, bytes, size);
    return out + size;
}

static uint8_t *put_dims(uint8_t *out, const uint64_t *dims, unsigned rank, unsigned tag, unsigned width) {
    *out++ = (uint8_t)(SHORT_LIST + rank);
    for (unsigned d = 0; d < rank; d++) out = put_tagged(out, tag, width, dims[d]);
    return out;
}

/* The layer is a list: version, rank, three sets of dimensions, and the type as NumPy spells it. */
static uint8_t *put_tiling(uint8_t *out, const h5q_blosc2_frame *frame) {
    out = put_bytes(out, (uint8_t[]){SHORT_LIST + 7, 0, (uint8_t)frame->rank}, 3);
    out = put_dims(out, frame->dims, frame->rank, INT_64, 8);
    out = put_dims(out, frame->dims, frame->rank, INT_32, 4);
    out = put_dims(out, frame->tile_dims, frame->rank, INT_32, 4);
    *out++ = 0;
    char type[sizeof "|V4294967295"];
    size_t length = (size_t)snprintf(type, sizeof type, "|V%" PRIu32, (uint32_t)frame->element_size);
    return put_bytes(put_tagged(out, STRING_32, 4, length), type, length);
}

/* The end of the header is a list: the size of the map that follows, the map from the name of each layer to
 * its place in the frame, and the layers. */
static uint8_t *put_layers(uint8_t *out, const h5q_blosc2_frame *frame) {
    enum { EMPTY_MAP_SIZE = 7, ENTRY_SIZE = 10, LAYER_PREFIX = 5 };
    unsigned count = frame->rank > 0;
    *out++ = SHORT_LIST + 3;
    out = put_tagged(out, UINT_16, 2, EMPTY_MAP_SIZE + count * ENTRY_SIZE);
    out = put_tagged(out, MAP_16, 2, count);
    if (count == 0) return put_tagged(out, LIST_16, 2, 0);
    *out++ = SHORT_STRING + 4;
    out = put_tagged(put_bytes(out, "b2nd", 4), INT_32, 4, PLAIN_HEADER_SIZE + ENTRY_SIZE);
    out = put_tagged(out, LIST_16, 2, 1);
    uint8_t *end = put_tiling(out + LAYER_PREFIX, frame);
    put_tagged(out, BYTES_32, 4, (uint64_t)(end - out - LAYER_PREFIX));
    return end;
}

h5q_span h5q_put_blosc2_frame(const h5q_blosc2_frame *frame, const h5q_blosc2_coding *coding, uint8_t *chunk,
                              size_t chunk_size) {
    enum { FIXED_FIELDS_SIZE = 87, VERSION_2_WITH_LONG_OFFSETS = 0x12, CONTIGUOUS = 0, USUAL_SPLITTING = 3 };
    uint8_t layers[H5Q_BLOSC2_FRAME_ROOM - FIXED_FIELDS_SIZE];
    size_t layers_size = (size_t)(put_layers(layers, frame) - layers),
           header_size = FIXED_FIELDS_SIZE + layers_size;
    uint8_t *start = chunk - header_size;
    uint8_t *end =
        put_bytes(put_bytes(chunk + chunk_size, index_chunk, sizeof index_chunk), trailer, sizeof trailer);

    const uint8_t flags[] = {SHORT_STRING + 4, VERSION_2_WITH_LONG_OFFSETS, CONTIGUOUS,
                             (uint8_t)(coding->level << 4 | coding->codec), USUAL_SPLITTING};
    const uint8_t filters[18] = {EXTENSION_16, FILTER_SLOTS, [1 + FILTER_SLOTS] = (uint8_t)coding->shuffle,
                                 (uint8_t)coding->codec};
    uint8_t *out = put_bytes(start, H5Q_BLOSC2_MAGIC, sizeof H5Q_BLOSC2_MAGIC);
    out = put_tagged(out, INT_32, 4, header_size);
    out = put_tagged(out, UINT_64, 8, (uint64_t)(end - start));
    out = put_bytes(out, flags, sizeof flags);
    out = put_tagged(out, INT_64, 8, frame->size);
    out = put_tagged(out, INT_64, 8, chunk_size);
    out = put_tagged(out, INT_32, 4, frame->element_size);
    out = put_tagged(out, INT_32, 4, h5q_load_le(chunk + BLOCK_SIZE_IN_CHUNK, 4));
    out = put_tagged(out, INT_32, 4, frame->size); /* of each chunk */
    out = put_tagged(out, INT_16, 2, 0);           /* threads to compress with */
    out = put_tagged(out, INT_16, 2, 1);           /* and to decompress with */
    *out++ = FALSE;                                /* the trailer has no layers */
    out = put_bytes(put_bytes(out, filters, sizeof filters), layers, layers_size);
    assert(out == chunk);
    return (h5q_span){start, (size_t)(end - start)};
}
