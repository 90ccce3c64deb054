/* Filter 32013: a bare ZFP stream. Its header is in the parameters, after a word of version numbers.
 * libzfp never looks where its input ends, so it gets a copy with room for the most it could read. */
#include "core/filter/filter.h"

#ifdef H5Q_LIBZFP
#include "core/base/shared_library.h"

#include <zfp.h>

#define FUNCTIONS(F)                                                                                         \
    F(stream_open) F(stream_close) F(stream_rseek) F(zfp_read_header) F(zfp_decompress) F(zfp_type_size)
H5Q_SHARED_LIBRARY(zfp, H5Q_LIBZFP, FUNCTIONS);

static bool load(const h5q_filter *filter, h5q_error *err) {
    (void)filter;
    return h5q_load_library(&zfp_library, err);
}

enum { FIRST_HEADER_VALUE = 1, HEADER_VALUES = 6, WORD = sizeof(uint64_t), BLOCK_EDGE = 4, MOST_DIMS = 4 };

typedef struct {
    zfp_stream coding;
    zfp_field field;
    uint64_t element_size, elements, blocks, block_elements;
    bool is_swapped; /* the writer was big-endian */
} header;

static bool parse_header(h5q_stage *stage, header *h) {
    uint64_t words[HEADER_VALUES / 2];
    h->is_swapped = h5q_stage_value(stage, FIRST_HEADER_VALUE) >> 8 == ('z' << 16 | 'f' << 8 | 'p');
    for (size_t i = 0; i < HEADER_VALUES; i++) {
        uint32_t value = h5q_stage_value(stage, FIRST_HEADER_VALUE + i);
        h5q_store_le((uint8_t *)words + 4 * i, 4, h->is_swapped ? __builtin_bswap32(value) : value);
    }
    h->coding.stream = zfp.stream_open(words, sizeof words);
    if (!h->coding.stream) return h5q_stage_out_of_memory(stage);
    bool is_valid = zfp.zfp_read_header(&h->coding, &h->field, ZFP_HEADER_FULL) > 0;
    zfp.stream_close(h->coding.stream);
    return is_valid || h5q_stage_reject(stage, "bad parameters");
}

static void measure(header *h) {
    const size_t dims[MOST_DIMS] = {h->field.nx, h->field.ny, h->field.nz, h->field.nw};
    h->element_size = zfp.zfp_type_size(h->field.type);
    h->elements = h->blocks = h->block_elements = 1;
    for (size_t d = 0; d < MOST_DIMS && dims[d]; d++) {
        h->elements *= dims[d]; /* they share 48 bits */
        h->blocks *= h5q_divide_up(dims[d], BLOCK_EDGE);
        h->block_elements *= BLOCK_EDGE;
    }
}

/* A block has a prefix, a bit per element and bit plane, one more per plane, and two per element to say
 * where it starts. The stream's own maximum is no bound: libzfp overshoots one that is too small. */
static uint64_t most_bytes_read(const header *h) {
    enum { PREFIX_BITS = 32 };
    uint64_t block_bits = PREFIX_BITS + (h->block_elements + 1) * (8 * h->element_size + 2);
    return h5q_mul(h->blocks, h5q_max(block_bits, h->coding.minbits)) / 8 + 1;
}

/* Checked before the blocks size anything. Writers drop dimensions of 1, so padding to whole blocks at most
 * doubles each one. */
static bool is_plausible(const header *h, size_t stored_size) {
    return h->blocks * h->block_elements <= h->elements << MOST_DIMS &&
           h5q_mul(h->blocks, h->coding.minbits) / 8 <= stored_size;
}

static bool decompress(h5q_stage *stage, header *h) {
    /* libzfp tells how far it read in whole words, so the copy is placed to end on one. */
    h5q_span in = stage->bytes;
    size_t end = h5q_round_up(in.size, WORD), start = end - in.size;
    uint64_t room = h5q_max(end, h5q_round_up(most_bytes_read(h), WORD) + WORD);
    uint8_t *copy = h5q_stage_workspace(stage, room);
    if (!copy) return false;
    memset(copy, 0, room);
    memcpy(copy + start, in.data, in.size);

    h->coding.stream = zfp.stream_open(copy, room);
    if (!h->coding.stream) return h5q_stage_out_of_memory(stage);
    zfp.stream_rseek(h->coding.stream, 8 * start);
    size_t reached = zfp.zfp_decompress(&h->coding, &h->field);
    zfp.stream_close(h->coding.stream);
    return (reached > 0 && reached <= end) || h5q_stage_damaged(stage);
}

static void swap_elements(uint8_t *bytes, size_t count, unsigned size) {
    for (; count--; bytes += size)
        h5q_store_le(bytes, size, __builtin_bswap64(h5q_load_le(bytes, size)) >> (64 - 8 * size));
}

static bool decode(h5q_stage *stage) {
    header h = {0};
    if (!parse_header(stage, &h)) return false;
    measure(&h);
    uint64_t size = h.elements * h.element_size;
    if (!is_plausible(&h, stage->bytes.size)) return h5q_stage_damaged(stage);
    uint8_t *out = h.field.data = h5q_stage_output(stage, size);
    if (!out || !decompress(stage, &h)) return false;
    if (h.is_swapped) swap_elements(out, h.elements, (unsigned)h.element_size);
    stage->bytes = (h5q_span){out, size};
    return true;
}

const h5q_codec h5q_zfp = {.load = load, .decode = decode};
#else
const h5q_codec h5q_zfp = {0};
#endif
