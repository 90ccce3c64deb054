/* Filter 6: each number as a short code above the chunk's minimum; floats are first scaled by 10^D. A chunk
 * starts with the bits in a code (4), the size of the minimum (1), the minimum, and padding. */
#include "core/base/cpu.h"
#include "core/filter/bit_stream.h"
#include "core/filter/filter.h"

#include <math.h>

enum {
    MODE,
    SCALE,
    ELEMENT_COUNT,
    CLASS,
    ELEMENT_SIZE,
    IS_SIGNED,
    IS_BIG_ENDIAN,
    HAS_FILL,
    FILL,
    VALUES = 20
};
enum { MODE_DECIMAL = 0, MODE_INTEGER = 2, HEADER_SIZE = 21 };

/* An element is held as the number that its bytes spell, also if it is a float. */
typedef struct {
    unsigned size, bits;
    bool is_float, is_signed, is_big_endian, has_fill, may_round;
    uint64_t count, minimum, fill;
    double scale;
    float single_scale;
} coding;

typedef union {
    uint32_t bits;
    float value;
} binary32;

typedef union {
    uint64_t bits;
    double value;
} binary64;

static uint64_t swapped(uint64_t element, size_t size) {
    return __builtin_bswap64(element) >> (64 - 8 * size);
}

static bool is_untouched(const h5q_stage *stage) {
    return h5q_stage_value(stage, MODE) == MODE_INTEGER &&
           h5q_stage_value(stage, SCALE) == 8 * h5q_stage_value(stage, ELEMENT_SIZE);
}

static bool is_codable(size_t size, bool is_float) {
    return h5q_is_power_of_two(size) && size <= sizeof(uint64_t) && (!is_float || size >= sizeof(float));
}

/* False if they are bad. */
static bool read_parameters(const h5q_stage *stage, coding *c) {
    *c = (coding){.size = h5q_stage_value(stage, ELEMENT_SIZE),
                  .is_float = h5q_stage_value(stage, CLASS),
                  .is_signed = h5q_stage_value(stage, IS_SIGNED),
                  .is_big_endian = h5q_stage_value(stage, IS_BIG_ENDIAN),
                  .has_fill = h5q_stage_value(stage, HAS_FILL),
                  .count = h5q_stage_value(stage, ELEMENT_COUNT),
                  .fill = h5q_stage_value(stage, FILL) | (uint64_t)h5q_stage_value(stage, FILL + 1) << 32,
                  .scale = pow(10, (int32_t)h5q_stage_value(stage, SCALE)),
                  .single_scale = powf(10, (float)(int32_t)h5q_stage_value(stage, SCALE))};
    return h5q_stage_value(stage, MODE) == (c->is_float ? MODE_DECIMAL : MODE_INTEGER) &&
           is_codable(c->size, c->is_float);
}

/* Call a kernel with the size and class of a coding as constants, so that its loops test neither. */
#define FOR_ELEMENT_TYPE(kernel, stage, c)                                                                   \
    ((c).size == 1   ? kernel(stage, c, 1, false)                                                            \
     : (c).size == 2 ? kernel(stage, c, 2, false)                                                            \
     : (c).size == 4 ? ((c).is_float ? kernel(stage, c, 4, true) : kernel(stage, c, 4, false))               \
                     : ((c).is_float ? kernel(stage, c, 8, true) : kernel(stage, c, 8, false)))

/* ---- Decoding ---- */

/* Each step rounds to the element's own precision, as it does for the writer. */
H5Q_KERNEL uint64_t float_of(const coding *c, uint64_t code) {
    if (c->size == sizeof(float)) {
        binary32 x = {(uint32_t)c->minimum};
        x.value += (float)(int32_t)code / c->single_scale;
        return x.bits;
    }
    binary64 x = {c->minimum};
    x.value += (double)(int64_t)code / c->scale;
    return x.bits;
}

H5Q_KERNEL uint64_t next_element(const coding *c, h5q_bit_reader *codes) {
    uint64_t code = h5q_bits(codes, c->bits);
    if (c->bits == 8 * c->size) return swapped(code, c->size); /* stored plain */
    if (c->has_fill && code == h5q_low_bits(c->bits)) return c->fill;
    return c->is_float ? float_of(c, code) : code + c->minimum;
}

static bool decode_coding(const h5q_stage *stage, h5q_cursor *header, coding *c) {
    bool is_sound = read_parameters(stage, c);
    c->bits = h5q_u32(header);
    c->minimum = h5q_uint(header, (unsigned)h5q_min(h5q_u8(header), 8));
    h5q_skip(header, HEADER_SIZE - header->position);
    return h5q_need(header, is_sound, "bad parameters") &&
           h5q_need(header, c->bits <= 8 * c->size, "its codes are wider than its elements");
}

H5Q_KERNEL bool decode_elements(h5q_stage *stage, coding c, unsigned element_size, bool is_float) {
    c.size = element_size;
    c.is_float = is_float;
    uint8_t *out = h5q_stage_output(stage, c.count * c.size);
    if (!out) return false;
    h5q_bit_reader codes = {stage->bytes, 8 * (uint64_t)HEADER_SIZE};
    for (size_t i = 0; i < c.count; i++) {
        uint64_t element = next_element(&c, &codes);
        h5q_store_le(out + i * c.size, c.size, c.is_big_endian ? swapped(element, c.size) : element);
    }
    stage->bytes = (h5q_span){out, c.count * c.size};
    return true;
}

bool h5q_decode_scale_offset(h5q_stage *stage) {
    if (is_untouched(stage)) return true;
    h5q_cursor in = h5q_stage_cursor(stage);
    coding c;
    if (!decode_coding(stage, &in, &c) || !h5q_has(&in, 1, h5q_divide_up(c.count * c.bits, 8))) return false;
    return FOR_ELEMENT_TYPE(decode_elements, stage, c);
}

/* ---- Encoding ---- */

H5Q_KERNEL uint64_t element_at(const coding *c, const uint8_t *elements, size_t index) {
    uint64_t element = h5q_load_le(elements + index * c->size, c->size);
    return c->is_big_endian ? swapped(element, c->size) : element;
}

H5Q_KERNEL bool is_fill(const coding *c, uint64_t element) {
    return c->has_fill && element == (c->fill & h5q_low_bits(8 * c->size));
}

H5Q_KERNEL double value_of(const coding *c, uint64_t element) {
    return c->size == sizeof(float) ? (binary32){(uint32_t)element}.value : (binary64){element}.value;
}

H5Q_KERNEL bool is_less(const coding *c, uint64_t a, uint64_t b) {
    if (c->is_float) return value_of(c, a) < value_of(c, b);
    uint64_t sign = (uint64_t)c->is_signed << (8 * c->size - 1);
    return (a ^ sign) < (b ^ sign);
}

/* All ones if no code gives the element back, exactly or else rounded if that is allowed. */
H5Q_KERNEL uint64_t code_of(const coding *c, uint64_t element) {
    if (!c->is_float) return (element - c->minimum) & h5q_low_bits(8 * c->size);
    double scaled = round((value_of(c, element) - value_of(c, c->minimum)) * c->scale);
    if (!(scaled >= 0 && scaled < ldexp(1, 8 * (int)c->size - 1))) return UINT64_MAX;
    return c->may_round || float_of(c, (uint64_t)scaled) == element ? (uint64_t)scaled : UINT64_MAX;
}

H5Q_KERNEL void choose_codes(coding *c, const uint8_t *elements, unsigned least_bits) {
    size_t first = 0;
    while (first < c->count && is_fill(c, element_at(c, elements, first))) first++;
    uint64_t ordinary = first < c->count ? element_at(c, elements, first) : 0, greatest = ordinary;
    c->minimum = ordinary;
    for (size_t i = first; i < c->count; i++) {
        uint64_t element = element_at(c, elements, i);
        if (is_fill(c, element)) element = ordinary;
        if (is_less(c, element, c->minimum)) c->minimum = element;
        if (is_less(c, greatest, element)) greatest = element;
    }
    /* Any float may be one that has no code. */
    uint64_t largest = c->is_float ? 0 : code_of(c, greatest);
    for (size_t i = first; c->is_float && i < c->count; i++) {
        uint64_t element = element_at(c, elements, i);
        if (!is_fill(c, element)) largest = h5q_max(largest, code_of(c, element));
    }
    unsigned needed = h5q_log2(h5q_add(largest, c->has_fill)) + 1;
    c->bits = (unsigned)h5q_min(h5q_max(needed, least_bits), 8 * (uint64_t)c->size);
}

H5Q_KERNEL bool encode_elements(h5q_stage *stage, coding c, unsigned element_size, bool is_float) {
    c.size = element_size;
    c.is_float = is_float;
    const uint8_t *elements = stage->bytes.data;
    choose_codes(&c, elements, c.is_float ? 0 : h5q_stage_value(stage, SCALE));
    bool is_plain = c.bits == 8 * c.size;
    size_t size = HEADER_SIZE + c.count * c.bits / 8 + !is_plain;
    uint8_t *out = h5q_stage_output(stage, size + H5Q_BIT_WRITER_SLACK);
    if (!out) return false;

    memset(out, 0, HEADER_SIZE + 1);
    h5q_store_le(out, sizeof(uint32_t), c.bits);
    out[sizeof(uint32_t)] = sizeof c.minimum;
    h5q_store_le(out + sizeof(uint32_t) + 1, sizeof c.minimum, c.minimum);
    h5q_bit_writer codes = {.bytes = out + HEADER_SIZE};
    for (size_t i = 0; i < c.count; i++) {
        uint64_t element = element_at(&c, elements, i);
        if (is_plain)
            h5q_put_bits(&codes, swapped(element, c.size), c.bits);
        else
            h5q_put_bits(&codes, is_fill(&c, element) ? UINT64_MAX : code_of(&c, element), c.bits);
    }
    stage->bytes = (h5q_span){out, size};
    return true;
}

bool h5q_encode_scale_offset(h5q_stage *stage) {
    if (is_untouched(stage)) return true;
    coding c;
    if (!read_parameters(stage, &c) || stage->bytes.size != c.count * c.size) return false;
    c.may_round = stage->encoder->may_round;
    return FOR_ELEMENT_TYPE(encode_elements, stage, c);
}

/* The mode follows from the type, so a caller that knows only the scale need not choose it. */
const char *h5q_fit_scale_offset(h5q_fitting *fitting) {
    const h5q_filtered_data *data = fitting->data;
    const h5q_type *type = data->type;
    bool is_float = type->type_class == H5Q_FLOAT, is_big_endian = type->order == H5Q_BIG_ENDIAN;
    if ((!is_float && type->type_class != H5Q_INTEGER) || !is_codable(type->size, is_float))
        return "it takes only integers of 1, 2, 4 or 8 bytes and floats of 4 or 8";
    uint32_t *values = fitting->values;
    if (!is_float && values[SCALE] > 8 * type->size) return "it asks for more bits than an element has";
    uint64_t fill = data->fill ? h5q_load_le(data->fill, (unsigned)type->size) : 0;
    if (is_big_endian) fill = swapped(fill, type->size);

    values[MODE] = is_float ? MODE_DECIMAL : MODE_INTEGER;
    values[ELEMENT_COUNT] = (uint32_t)data->chunk_elements;
    values[CLASS] = is_float;
    values[ELEMENT_SIZE] = (uint32_t)type->size;
    values[IS_SIGNED] = !is_float && type->is_signed;
    values[IS_BIG_ENDIAN] = is_big_endian;
    values[HAS_FILL] = data->fill_defined;
    values[FILL] = (uint32_t)fill;
    values[FILL + 1] = (uint32_t)(fill >> 32);
    fitting->count = VALUES;
    return NULL;
}
