/* Filter 6: each number as a short code above the chunk's minimum; floats are first scaled by 10^D. */
#include "filter/bit_reader.h"
#include "filter/filter.h"

#include <math.h>

enum { MODE, SCALE, ELEMENT_COUNT, CLASS, ELEMENT_SIZE, IS_SIGNED, IS_BIG_ENDIAN, HAS_FILL, FILL };
enum { MODE_DECIMAL = 0, MODE_INTEGER = 2, HEADER_SIZE = 21 };

typedef struct {
    unsigned size, bits;
    bool is_float, has_fill;
    uint64_t minimum, fill;
    double scale;
    float single_scale;
} coding;

/* Each step rounds to the element's own precision, as it does for the writer. */
static uint64_t float_of(const coding *c, uint64_t code) {
    if (c->size == 4) {
        union {
            uint32_t bits;
            float value;
        } x = {(uint32_t)c->minimum};
        x.value += (float)(int32_t)code / c->single_scale;
        return x.bits;
    }
    union {
        uint64_t bits;
        double value;
    } x = {c->minimum};
    x.value += (double)(int64_t)code / c->scale;
    return x.bits;
}

static uint64_t next_element(const coding *c, h5q_bit_reader *codes) {
    uint64_t code = h5q_bits(codes, c->bits);
    if (c->bits == 8 * c->size) return __builtin_bswap64(code) >> (64 - c->bits); /* stored plain */
    if (c->has_fill && code == h5q_low_bits(c->bits)) return c->fill;
    return c->is_float ? float_of(c, code) : code + c->minimum;
}

static bool decode_coding(const h5q_stage *stage, h5q_cursor *header, coding *c) {
    c->size = h5q_stage_value(stage, ELEMENT_SIZE);
    c->is_float = h5q_stage_value(stage, CLASS);
    c->has_fill = h5q_stage_value(stage, HAS_FILL);
    c->fill = h5q_stage_value(stage, FILL) | (uint64_t)h5q_stage_value(stage, FILL + 1) << 32;
    c->scale = pow(10, (int32_t)h5q_stage_value(stage, SCALE));
    c->single_scale = powf(10, (float)(int32_t)h5q_stage_value(stage, SCALE));
    c->bits = h5q_u32(header);
    c->minimum = h5q_uint(header, (unsigned)h5q_min(h5q_u8(header), 8));
    h5q_skip(header, HEADER_SIZE - header->position);
    bool known = h5q_stage_value(stage, MODE) == (c->is_float ? MODE_DECIMAL : MODE_INTEGER);
    return h5q_need(header,
                    known && h5q_is_power_of_two(c->size) && c->size <= 8 && (!c->is_float || c->size >= 4),
                    "bad parameters") &&
           h5q_need(header, c->bits <= 8 * c->size, "its codes are wider than its elements");
}

bool h5q_decode_scale_offset(h5q_stage *stage) {
    bool untouched = h5q_stage_value(stage, MODE) == MODE_INTEGER &&
                     h5q_stage_value(stage, SCALE) == 8 * h5q_stage_value(stage, ELEMENT_SIZE);
    if (untouched) return true;
    h5q_cursor in = h5q_stage_cursor(stage);
    coding c;
    uint64_t count = h5q_stage_value(stage, ELEMENT_COUNT);
    if (!decode_coding(stage, &in, &c) || !h5q_has(&in, 1, h5q_divide_up(count * c.bits, 8))) return false;
    uint8_t *out = h5q_stage_output(stage, count * c.size);
    if (!out) return false;
    h5q_bit_reader codes = {stage->bytes, 8 * (uint64_t)HEADER_SIZE};
    bool big_endian = h5q_stage_value(stage, IS_BIG_ENDIAN);
    for (size_t i = 0; i < count; i++) {
        uint64_t element = next_element(&c, &codes);
        h5q_store_le(out + i * c.size, c.size,
                     big_endian ? __builtin_bswap64(element) >> (64 - 8 * c.size) : element);
    }
    stage->bytes = (h5q_span){out, count * c.size};
    return true;
}
