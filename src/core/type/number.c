#include "core/type/number.h"

#include "core/format/message/datatype.h"
#include "core/type/any_float.h"
#include "core/type/bit_field.h"
#include "core/type/fast_conversion.h"
#include "core/type/native_cast.h"
#include "core/type/packed_time.h"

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
    if (h5q_is_packed_time(t)) return h5q_load_packed_time(t, in);
    real_bytes real;
    if (t->is_native)
        memcpy(real.bytes, in, t->size);
    else if (h5q_is_plain_number(t))
        h5q_gather_numbers(in, 0, real.bytes, 1, t->size, t->order != H5Q_HOST_ORDER);
    else
        return h5q_load_float(t, in);
    return t->size == 4 ? real.single : t->size == 8 ? real.twice : real.extended;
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

static bool convert_and_clamp(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                              uint8_t *out, size_t count) {
    if (h5q_has_fast_conversion(from, to)) return h5q_convert_fast(from, in, stride, to, out, count);
    bool all_fit = true, whole = from->type_class != H5Q_FLOAT && to->type_class != H5Q_FLOAT;
    for (; count--; in += stride, out += to->size)
        all_fit &=
            whole ? store_integer(to, load_integer(from, in), out) : store_real(to, load_real(from, in), out);
    return all_fit;
}

bool h5q_convert_numbers(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                         uint8_t *out, size_t count) {
    enum { CAST_BLOCK = 2048 }; /* a value that does not fit costs a second pass over this many */
    if (from->native == to->native && h5q_is_plain_number(from) && h5q_is_plain_number(to)) {
        h5q_gather_numbers(in, stride, out, count, from->size, from->order != to->order);
        return true;
    }
    if (!from->is_native || !to->is_native || stride != from->size)
        return convert_and_clamp(from, in, stride, to, out, count);
    bool all_fit = true;
    for (size_t done = 0; done < count; done += CAST_BLOCK) {
        size_t part = h5q_min(count - done, CAST_BLOCK);
        const uint8_t *numbers = in + done * stride;
        uint8_t *place = out + done * to->size;
        all_fit &= h5q_cast_natives(from->native, numbers, to->native, place, part) ||
                   convert_and_clamp(from, numbers, stride, to, place, part);
    }
    return all_fit;
}

static inline void copy_each(const uint8_t *in, size_t stride, uint8_t *out, size_t out_stride, size_t size,
                             size_t count) {
#pragma GCC unroll 4 /* the loop costs as much as one small move */
    for (size_t i = 0; i < count; i++) memcpy(out + i * out_stride, in + i * stride, size);
}

/* A constant size makes each copy one move. */
void h5q_copy_spaced(const uint8_t *in, size_t stride, uint8_t *out, size_t out_stride, size_t size,
                     size_t count) {
    if (stride == size && out_stride == size) {
        if (count) memcpy(out, in, count * size);
        return;
    }
    switch (size) {
    case 1: copy_each(in, stride, out, out_stride, 1, count); break;
    case 2: copy_each(in, stride, out, out_stride, 2, count); break;
    case 4: copy_each(in, stride, out, out_stride, 4, count); break;
    case 8: copy_each(in, stride, out, out_stride, 8, count); break;
    default: copy_each(in, stride, out, out_stride, size, count);
    }
}

bool h5q_convert_spaced_numbers(const h5q_type *from, const uint8_t *in, size_t stride, const h5q_type *to,
                                uint8_t *out, size_t out_stride, size_t count) {
    if (out_stride == to->size) return h5q_convert_numbers(from, in, stride, to, out, count);
    uint8_t packed[4096];
    bool all_fit = true, goes_straight = to->size > sizeof packed;
    size_t block = goes_straight ? 1 : sizeof packed / to->size;
    for (size_t done = 0; done < count; done += block) {
        size_t part = h5q_min(block, count - done);
        uint8_t *place = out + done * out_stride;
        all_fit &=
            h5q_convert_numbers(from, in + done * stride, stride, to, goes_straight ? place : packed, part);
        if (!goes_straight) h5q_copy_spaced(packed, to->size, place, out_stride, to->size, part);
    }
    return all_fit;
}
