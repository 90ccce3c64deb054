#include "toolkit/statistics/exact_number.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { EXTENDED_UNIT = LDBL_MIN_EXP - LDBL_MANT_DIG - 64 };

number_scale h5q_scale_of(const h5q_type *type) {
    switch (h5q_batch_native(type)) {
    case H5Q_FLOAT32:
        return (number_scale){FLT_MIN_EXP - FLT_MANT_DIG, FLT_MAX_EXP - FLT_MIN_EXP, FLT_MANT_DIG};
    case H5Q_FLOAT64:
        return (number_scale){DBL_MIN_EXP - DBL_MANT_DIG, DBL_MAX_EXP - DBL_MIN_EXP, DBL_MANT_DIG};
    case H5Q_LONG_DOUBLE: return (number_scale){EXTENDED_UNIT, LDBL_MAX_EXP - 64 - EXTENDED_UNIT, 64};
    default: return (number_scale){0, 0, type->precision};
    }
}

static exact_number split_signed(int64_t value) {
    return (exact_number){value < 0 ? -(uint64_t)value : (uint64_t)value, 0, value < 0};
}

/* `in` is an array of IEEE 754 floats of `size` bytes, whose significand has `digits` bits. */
static inline void split_ieee(const void *in, size_t count, size_t size, unsigned digits, exact_batch *out) {
    const uint64_t sign = UINT64_C(1) << (8 * size - 1), leading = UINT64_C(1) << (digits - 1);
    const uint64_t infinity = sign - leading;
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        union {
            uint32_t narrow;
            uint64_t wide;
        } word;
        memcpy(&word, (const char *)in + i * size, size);
        uint64_t bits = size == 4 ? word.narrow : word.wide, magnitude = bits & ~sign;
        unsigned shift = (unsigned)(magnitude / leading) - (magnitude >= leading);
        if (magnitude < infinity) {
            out->values[finite++] = (exact_number){magnitude - shift * leading, shift, bits > sign};
        } else {
            out->nans += magnitude > infinity;
            out->is_left_out[i] = true;
        }
    }
    out->finite = finite;
}

static void split_extended(long double value, size_t index, exact_batch *out) {
    out->is_left_out[index] = !isfinite(value);
    out->nans += isnan(value) != 0;
    if (!isfinite(value)) return;
    int exponent;
    uint64_t mantissa = (uint64_t)(frexpl(fabsl(value), &exponent) * 0x1p64L);
    out->values[out->finite++] =
        (exact_number){mantissa, mantissa ? (unsigned)(exponent - 64 - EXTENDED_UNIT) : 0, value < 0};
}

void h5q_split_numbers(const number_batch *in, h5q_native native, size_t count, exact_batch *out) {
    out->finite = count;
    out->nans = 0;
    memset(out->is_left_out, false, count);
    switch (native) {
    case H5Q_INT64:
        for (size_t i = 0; i < count; i++) out->values[i] = split_signed(in->signed_[i]);
        break;
    case H5Q_UINT64:
        for (size_t i = 0; i < count; i++) out->values[i] = (exact_number){in->unsigned_[i], 0, false};
        break;
    case H5Q_FLOAT32: split_ieee(in->single, count, sizeof(float), FLT_MANT_DIG, out); break;
    case H5Q_FLOAT64: split_ieee(in->twice, count, sizeof(double), DBL_MANT_DIG, out); break;
    default:
        out->finite = 0;
        for (size_t i = 0; i < count; i++) split_extended(in->extended[i], i, out);
    }
}

void h5q_load_exact(const h5q_type *type, const uint8_t *values, size_t stride, size_t count,
                    exact_batch *out) {
    number_batch in;
    h5q_load_batch(type, values, stride, count, &in);
    h5q_split_numbers(&in, h5q_batch_native(type), count, out);
}

size_t h5q_loaded_index(const exact_batch *batch, size_t index) {
    if (!memchr(batch->is_left_out, true, index + 1)) return index;
    size_t loaded = 0;
    for (size_t kept = 0; kept <= index; loaded++) kept += !batch->is_left_out[loaded];
    return loaded - 1;
}

long double h5q_value_of(exact_number b, number_scale scale) {
    return ldexpl(b.negative ? -(long double)b.mantissa : (long double)b.mantissa, (int)b.shift + scale.unit);
}
