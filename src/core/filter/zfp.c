/* Filter 32013: a bare ZFP stream. Its header is in the parameters, after a word of version numbers.
 * libzfp never looks where its input ends, so it gets a copy with room for the most it could read. */
#include "core/filter/filter.h"

#ifdef H5Q_LIBZFP
#include "core/base/shared_library.h"

#include <math.h>
#include <zfp.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(stream_open) F(stream_close) F(stream_rseek) F(stream_flush) F(zfp_type_size) \
    F(zfp_read_header) F(zfp_write_header) F(zfp_decompress) F(zfp_compress) \
    F(zfp_stream_compression_mode) F(zfp_stream_set_rate) F(zfp_stream_set_precision) \
    F(zfp_stream_set_accuracy) F(zfp_stream_set_params) F(zfp_stream_set_reversible)
/* clang-format on */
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

/* False if the values are no header; `err` is set only if memory runs out. */
static bool parse_header(const uint32_t *values, size_t count, header *h, h5q_error *err) {
    uint64_t words[HEADER_VALUES / 2] = {0};
    *h = (header){.is_swapped = count > FIRST_HEADER_VALUE &&
                                values[FIRST_HEADER_VALUE] >> 8 == ('z' << 16 | 'f' << 8 | 'p')};
    for (size_t i = 0; i < HEADER_VALUES && FIRST_HEADER_VALUE + i < count; i++) {
        uint32_t value = values[FIRST_HEADER_VALUE + i];
        h5q_store_le((uint8_t *)words + 4 * i, 4, h->is_swapped ? __builtin_bswap32(value) : value);
    }
    h->coding.stream = zfp.stream_open(words, sizeof words);
    if (!h->coding.stream) return h5q_fail(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "zfp filter: out of memory");
    bool is_valid = zfp.zfp_read_header(&h->coding, &h->field, ZFP_HEADER_FULL) > 0;
    zfp.stream_close(h->coding.stream);
    return is_valid;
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

/* ---- Decoding ---- */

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
    header h;
    if (!parse_header(stage->filter->values, stage->filter->value_count, &h, stage->err))
        return h5q_stage_reject(stage, "bad parameters");
    measure(&h);
    uint64_t size = h.elements * h.element_size;
    if (!is_plausible(&h, stage->bytes.size)) return h5q_stage_damaged(stage);
    uint8_t *out = h.field.data = h5q_stage_output(stage, size);
    if (!out || !decompress(stage, &h)) return false;
    if (h.is_swapped) swap_elements(out, h.elements, (unsigned)h.element_size);
    stage->bytes = (h5q_span){out, size};
    return true;
}

/* ---- Encoding ---- */

static zfp_type zfp_type_of(const h5q_type *type) {
    bool is_float = type->type_class == H5Q_FLOAT;
    if (!is_float && type->type_class != H5Q_INTEGER) return zfp_type_none;
    if (type->size == sizeof(int32_t)) return is_float ? zfp_type_float : zfp_type_int32;
    if (type->size == sizeof(int64_t)) return is_float ? zfp_type_double : zfp_type_int64;
    return zfp_type_none;
}

/* In the lossy modes, one number that is not finite, or an integer that needs its top two bits, spoils its
 * block. */
static bool can_approximate(const header *h, const uint8_t *elements) {
    const uint64_t float_exponent = 0x7f800000, double_exponent = 0x7ff0000000000000;
    bool is_float = h->field.type == zfp_type_float || h->field.type == zfp_type_double;
    uint64_t exponent = h->element_size == sizeof(float) ? float_exponent : double_exponent;
    uint64_t sign = UINT64_C(1) << (8 * h->element_size - 1);
    for (uint64_t i = 0; i < h->elements; i++) {
        uint64_t bits = h->element_size == sizeof(uint32_t)
                            ? h5q_load_le(elements + i * sizeof(uint32_t), sizeof(uint32_t))
                            : h5q_load_le(elements + i * sizeof(uint64_t), sizeof(uint64_t));
        if (is_float ? (bits & exponent) == exponent : (bits + sign / 2) & sign) return false;
    }
    return true;
}

static bool may_code(const h5q_stage *stage, const header *h) {
    if (h->is_swapped || stage->bytes.size != h->elements * h->element_size) return false;
    if (zfp.zfp_stream_compression_mode(&h->coding) == zfp_mode_reversible) return true;
    return stage->encoder->may_round && stage->is_first && stage->type->order == H5Q_LITTLE_ENDIAN &&
           zfp_type_of(stage->type) == h->field.type && can_approximate(h, stage->bytes.data);
}

/* It declines a chunk that it would spoil, or that must stay exact and would not. */
static bool encode(h5q_stage *stage) {
    header h;
    if (!parse_header(stage->filter->values, stage->filter->value_count, &h, stage->err)) return false;
    measure(&h);
    if (!may_code(stage, &h)) return false;
    uint64_t room = h5q_round_up(most_bytes_read(&h), WORD) + WORD;
    uint8_t *out = h5q_stage_output(stage, room);
    if (!out) return false;
    h.coding.stream = zfp.stream_open(out, room);
    if (!h.coding.stream) return h5q_stage_out_of_memory(stage);
    /* libzfp has one pointer for both directions, and only reads through it here. */
    memcpy(&h.field.data, &stage->bytes.data, sizeof h.field.data);
    size_t size = zfp.zfp_compress(&h.coding, &h.field);
    zfp.stream_close(h.coding.stream);
    if (size) stage->bytes = (h5q_span){out, size};
    return size > 0;
}

const h5q_codec h5q_zfp = {load, decode, encode};

/* ---- From a user's choice to a header ---- */

/* A user gives a mode, a zero, and the mode's settings. A double takes two values. */
enum { MODE, SETTINGS = 2 };
enum { DEFAULT_MODE, RATE_MODE, PRECISION_MODE, ACCURACY_MODE, EXPERT_MODE, REVERSIBLE_MODE };

/* The versions of libzfp, of its streams and of the filter, in hexadecimal digits. */
enum { FILTER_VERSION = 0x111 };
static const uint32_t versions = ZFP_VERSION_MAJOR << 28 | ZFP_VERSION_MINOR << 24 | ZFP_VERSION_PATCH << 20 |
                                 ZFP_CODEC << 12 | FILTER_VERSION;

/* The first of ZFP's dimensions is the fastest. Returns how many are longer than 1; 0 if too many are. */
static unsigned describe_chunk(const h5q_filtered_data *data, zfp_field *field) {
    size_t dims[MOST_DIMS] = {0};
    unsigned count = 0;
    for (unsigned d = data->rank; d--;) {
        if (data->chunk_dims[d] == 1) continue;
        if (count == MOST_DIMS) return 0;
        dims[count++] = data->chunk_dims[d];
    }
    *field = (zfp_field){
        .type = zfp_type_of(data->type), .nx = dims[0], .ny = dims[1], .nz = dims[2], .nw = dims[3]};
    return count;
}

static bool choose_mode(const uint32_t *values, zfp_type type, unsigned rank, zfp_stream *coding) {
    enum { HIGHEST_RATE = 128 };
    const uint32_t *settings = values + SETTINGS;
    double number;
    memcpy(&number, settings, sizeof number);
    switch (values[MODE]) {
    case DEFAULT_MODE:
        return zfp.zfp_stream_set_params(coding, ZFP_MIN_BITS, ZFP_MAX_BITS, ZFP_MAX_PREC, ZFP_MIN_EXP);
    case RATE_MODE:
        return number > 0 && number < HIGHEST_RATE &&
               zfp.zfp_stream_set_rate(coding, number, type, rank, false) > 0;
    case PRECISION_MODE: zfp.zfp_stream_set_precision(coding, settings[0]); return true;
    case ACCURACY_MODE: zfp.zfp_stream_set_accuracy(coding, number); return number >= 0 && isfinite(number);
    case EXPERT_MODE:
        return zfp.zfp_stream_set_params(coding, settings[0], settings[1], settings[2], (int32_t)settings[3]);
    case REVERSIBLE_MODE: zfp.zfp_stream_set_reversible(coding); return true;
    default: return false;
    }
}

static bool put_header(h5q_fitting *fitting, zfp_stream *coding, const zfp_field *field) {
    uint64_t words[HEADER_VALUES / 2] = {0};
    coding->stream = zfp.stream_open(words, sizeof words);
    if (!coding->stream) return false;
    size_t bits = zfp.zfp_write_header(coding, field, ZFP_HEADER_FULL);
    zfp.stream_flush(coding->stream);
    zfp.stream_close(coding->stream);
    for (size_t i = 0; i < HEADER_VALUES; i++)
        fitting->values[FIRST_HEADER_VALUE + i] = (uint32_t)h5q_load_le((uint8_t *)words + 4 * i, 4);
    fitting->count = FIRST_HEADER_VALUE + h5q_divide_up(bits, 32);
    return bits > 0;
}

/* The values are a user's choice, or the header of another dataset, whose mode is kept. As with the plugin,
 * they stay as they are for strings and the like, and for chunks of a shape that ZFP lacks. Those skip the
 * filter. */
const char *h5q_fit_zfp(h5q_fitting *fitting) {
    const h5q_type *type = fitting->data->type;
    h5q_error ignored;
    if (type->type_class != H5Q_FLOAT && type->type_class != H5Q_INTEGER) return NULL;
    if (zfp_type_of(type) == zfp_type_none) return "it takes only numbers of 4 or 8 bytes";
    zfp_field field;
    unsigned rank = describe_chunk(fitting->data, &field);
    if (rank == 0 || !load(NULL, h5q_clear(&ignored))) return NULL;

    header h;
    if (!parse_header(fitting->values, fitting->count, &h, &ignored)) {
        if (!choose_mode(fitting->values, field.type, rank, &h.coding)) return "bad mode or settings";
        fitting->values[0] = versions;
    }
    return put_header(fitting, &h.coding, &field) ? NULL : "a dimension of the chunks is too long for it";
}
#else
const h5q_codec h5q_zfp = {0};

const char *h5q_fit_zfp(h5q_fitting *fitting) {
    (void)fitting;
    return NULL;
}
#endif
