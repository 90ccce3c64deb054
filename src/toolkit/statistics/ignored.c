#include "toolkit/statistics/ignored.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bool fits_integer(long double number, const h5q_type *type) {
    long double limit = ldexpl(1, (int)type->precision - type->is_signed);
    return number == truncl(number) && number < limit && number >= (type->is_signed ? -limit : 0);
}

/* The nearest value of a float type that C lacks, such as float16 or bfloat16; infinity if out of range. */
static long double round_to(long double number, const h5q_type *type, int digits) {
    int exponent;
    frexpl(number, &exponent);
    int least_unit = 2 - (int)type->exponent_bias - digits; /* the exponent of the least value above zero */
    int unit = exponent - digits < least_unit ? least_unit : exponent - digits;
    long double nearest = ldexpl(rintl(ldexpl(number, -unit)), unit);
    long double limit = exp2l(ldexpl(1, (int)type->exponent_bits) - 1 - type->exponent_bias);
    return fabsl(nearest) < limit ? nearest : INFINITY;
}

bool h5q_number_in_type(const char *spelling, const h5q_type *type, exact_number *out) {
    long double number = strtold(spelling, NULL);
    if (type->type_class == H5Q_INTEGER && !fits_integer(number, type)) return false;
    h5q_native native = h5q_batch_native(type);
    if (native == H5Q_INT64 || native == H5Q_UINT64) {
        *out = (exact_number){.mantissa = (uint64_t)fabsl(number), .negative = number < 0};
        return true;
    }
    int digits = (int)type->mantissa_bits + (type->leading_bit == H5Q_LEADING_IMPLIED);
    number_batch nearest;
    if (native == H5Q_FLOAT32)
        nearest.single[0] = (float)(digits < FLT_MANT_DIG ? round_to(number, type, digits) : number);
    else if (native == H5Q_FLOAT64)
        nearest.twice[0] =
            digits < DBL_MANT_DIG ? (double)round_to(number, type, digits) : strtod(spelling, NULL);
    else
        nearest.extended[0] = number;
    exact_batch batch;
    h5q_split_numbers(&nearest, native, 1, &batch);
    if (!batch.finite) return false;
    *out = batch.values[0];
    return out->mantissa || number == 0; /* what is too small for the type does not stand for zero */
}

static bool is_ignored(const ignored_values *ignored, exact_number value) {
    for (const exact_number *other = ignored->values; other < ignored->values + ignored->count; other++)
        if (is_same_number(*other, value)) return true;
    return false;
}

size_t h5q_drop_ignored(const ignored_values *ignored, exact_batch *batch) {
    if (!ignored->count) return 0;
    size_t before = batch->finite;
    batch->finite = 0;
    for (size_t loaded = 0, next = 0; next < before; loaded++) {
        if (batch->is_left_out[loaded]) continue;
        exact_number value = batch->values[next++];
        if (is_ignored(ignored, value))
            batch->is_left_out[loaded] = true;
        else
            batch->values[batch->finite++] = value;
    }
    return before - batch->finite;
}
