#include "read/number.h"

#include "format/message/datatype.h"
#include "read/any_float.h"
#include "read/bit_field.h"

#include <math.h>

#define NATIVE(class_, name, type, signed_)                                                                  \
    [name] = {.type_class = (class_),                                                                        \
              .size = sizeof(type),                                                                          \
              .address = H5Q_NO_ADDRESS,                                                                     \
              .native = (name),                                                                              \
              .is_native = true,                                                                             \
              .order = H5Q_HOST_ORDER,                                                                       \
              .is_signed = (signed_),                                                                        \
              .precision = 8 * sizeof(type)}

static const h5q_type native_types[] = {
    NATIVE(H5Q_INTEGER, H5Q_INT8, int8_t, true),           NATIVE(H5Q_INTEGER, H5Q_INT16, int16_t, true),
    NATIVE(H5Q_INTEGER, H5Q_INT32, int32_t, true),         NATIVE(H5Q_INTEGER, H5Q_INT64, int64_t, true),
    NATIVE(H5Q_INTEGER, H5Q_UINT8, uint8_t, false),        NATIVE(H5Q_INTEGER, H5Q_UINT16, uint16_t, false),
    NATIVE(H5Q_INTEGER, H5Q_UINT32, uint32_t, false),      NATIVE(H5Q_INTEGER, H5Q_UINT64, uint64_t, false),
    NATIVE(H5Q_FLOAT, H5Q_FLOAT32, float, true),           NATIVE(H5Q_FLOAT, H5Q_FLOAT64, double, true),
    NATIVE(H5Q_FLOAT, H5Q_LONG_DOUBLE, long double, true),
};

const h5q_type *h5q_native_type(h5q_native native) {
    return native > H5Q_RAW && native <= H5Q_LONG_DOUBLE ? &native_types[native] : NULL;
}

/* Whether the type is its C type in one byte order or the other. */
static bool is_plain(const h5q_type *t) {
    if (t->is_native) return true;
    if (t->order == H5Q_VAX_ORDER || t->size != native_types[t->native].size || t->size > 8) return false;
    if (t->type_class != H5Q_FLOAT) return t->precision == 8 * t->size;
    return t->mantissa_position == 0 && t->mantissa_bits == (t->size == 4 ? 23 : 52) &&
           t->exponent_position == t->mantissa_bits && t->sign_position == 8 * t->size - 1 &&
           t->exponent_bias == (t->size == 4 ? 127 : 1023) && t->leading_bit == H5Q_LEADING_IMPLIED;
}

static inline void copy_plain(const uint8_t *restrict in, size_t stride, uint8_t *restrict out, size_t count,
                              size_t size, bool swap) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, in + i * stride, size);
        if (swap)
            bits = __builtin_bswap64(H5Q_HOST_ORDER == H5Q_LITTLE_ENDIAN ? bits << (64 - 8 * size)
                                                                         : bits >> (64 - 8 * size));
        memcpy(out + i * size, &bits, size);
    }
}

static void copy_numbers(const uint8_t *in, size_t stride, uint8_t *out, size_t count, size_t size,
                         bool swap) {
    switch (size) {
    case 1: copy_plain(in, stride, out, count, 1, false); break;
    case 2: copy_plain(in, stride, out, count, 2, swap); break;
    case 4: copy_plain(in, stride, out, count, 4, swap); break;
    default: copy_plain(in, stride, out, count, 8, swap);
    }
}

typedef struct {
    uint64_t magnitude;
    bool negative, saturated;
} whole_number;

static whole_number load_integer(const h5q_type *t, const uint8_t *in) {
    unsigned low_bits = (unsigned)h5q_min(t->precision, 64);
    uint64_t bits = h5q_get_field(t, in, t->bit_offset, low_bits);
    whole_number n = {.negative = t->is_signed && h5q_get_field(t, in, t->bit_offset + t->precision - 1, 1)};
    n.magnitude = n.negative ? -(bits | ~h5q_low_bits(low_bits)) : bits;
    n.saturated = n.negative && n.magnitude == 0;
    for (unsigned done = low_bits; done < t->precision; done += 64) {
        unsigned count = (unsigned)h5q_min(t->precision - done, 64);
        n.saturated |=
            h5q_get_field(t, in, t->bit_offset + done, count) != (n.negative ? h5q_low_bits(count) : 0);
    }
    if (n.saturated) n.magnitude = UINT64_MAX;
    return n;
}

static bool store_integer(const h5q_type *t, whole_number n, uint8_t *out) {
    uint64_t largest = h5q_low_bits(t->precision - t->is_signed);
    if (n.negative) largest = t->is_signed ? h5q_add(largest, 1) : 0;
    uint64_t magnitude = h5q_min(n.magnitude, largest), bits = n.negative ? -magnitude : magnitude;
    memset(out, 0, t->size);
    for (unsigned done = 0; done < t->precision; done += 64, bits = n.negative && magnitude ? UINT64_MAX : 0)
        h5q_set_field(t, out, t->bit_offset + done, (unsigned)h5q_min(t->precision - done, 64), bits);
    return !n.saturated && n.magnitude <= largest;
}

static long double integer_as_real(const h5q_type *t, const uint8_t *in) {
    bool negative = t->is_signed && h5q_get_field(t, in, t->bit_offset + t->precision - 1, 1);
    long double value = negative ? -1 : 0;
    for (unsigned left = t->precision, count; left; left -= count) {
        count = (unsigned)h5q_min(left, 32);
        value = value * (long double)(UINT64_C(1) << count) +
                (long double)h5q_get_field(t, in, t->bit_offset + left - count, count);
    }
    return value;
}

typedef union {
    float single;
    double twice;
    long double extended;
    uint8_t bytes[sizeof(long double)];
} real_bytes;

static long double load_real(const h5q_type *t, const uint8_t *in) {
    if (t->type_class != H5Q_FLOAT) return integer_as_real(t, in);
    if (!is_plain(t)) return h5q_load_float(t, in);
    real_bytes real;
    copy_numbers(in, 0, real.bytes, 1, t->size, t->order != H5Q_HOST_ORDER);
    return t->size == 4 ? real.single : real.twice;
}

static bool store_real(const h5q_type *t, long double value, uint8_t *out) {
    if (t->type_class != H5Q_FLOAT) {
        bool fits = fabsl(value) < 0x1p64L;
        whole_number n = {fits ? (uint64_t)fabsl(value) : isnan(value) ? 0 : UINT64_MAX, value <= -1, !fits};
        return store_integer(t, n, out);
    }
    if (!t->is_native) return h5q_store_float(t, value, out);
    real_bytes real = {.bytes = {0}};
    bool finite = isfinite(value);
    if (t->native == H5Q_FLOAT32)
        real.single = (float)value, value = real.single;
    else if (t->native == H5Q_FLOAT64)
        real.twice = (double)value, value = real.twice;
    else
        real.extended = value;
    memcpy(out, real.bytes, t->size);
    return !finite || isfinite(value);
}

bool h5q_convert_numbers(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                         uint8_t *out, size_t count) {
    if (from->native == to->native && is_plain(from) && is_plain(to)) {
        copy_numbers(in, stride, out, count, from->size, from->order != to->order);
        return true;
    }
    bool all_fit = true, whole = from->type_class != H5Q_FLOAT && to->type_class != H5Q_FLOAT;
    for (; count--; in += stride, out += to->size)
        all_fit &=
            whole ? store_integer(to, load_integer(from, in), out) : store_real(to, load_real(from, in), out);
    return all_fit;
}
