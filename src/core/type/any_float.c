#include "core/type/any_float.h"

#include "core/type/bit_field.h"

#include <math.h>

/* This exponent is far past the range of long double, and well within that of int. */
enum { EXPONENT_BOUND = 1 << 20 };

static bool stores_leading_bit(const h5q_type *t) {
    return t->leading_bit != H5Q_LEADING_IMPLIED;
}

static unsigned fraction_bits(const h5q_type *t) {
    return t->mantissa_bits - stores_leading_bit(t);
}

/* The mantissa's low `bits` as a whole number. Summing the high part last rounds only once. */
static long double load_mantissa(const h5q_type *t, const uint8_t *element, unsigned bits,
                                 bool add_leading_one) {
    unsigned low_bits = bits > 63 ? bits - 63 : 0, kept = (unsigned)h5q_min(low_bits, 64);
    uint64_t high = bits ? h5q_get_field(t, element, t->mantissa_position + low_bits, bits - low_bits) : 0;
    high |= (uint64_t)add_leading_one << (bits - low_bits);
    if (!low_bits) return (long double)high;
    uint64_t low = h5q_get_field(t, element, t->mantissa_position + low_bits - kept, kept);
    return ldexpl((long double)high, (int)low_bits) + ldexpl((long double)low, (int)(low_bits - kept));
}

/* The format cannot say that a type has no infinities, so as in libhdf5 an exponent of all ones always
 * means infinity or NaN, in FP8 E4M3, FP6 and FP4 too. */
long double h5q_load_float(const h5q_type *t, const uint8_t *element) {
    uint64_t exponent = h5q_get_field(t, element, t->exponent_position, t->exponent_bits);
    long double magnitude;
    if (exponent == h5q_low_bits(t->exponent_bits)) {
        magnitude = load_mantissa(t, element, fraction_bits(t), false) > 0 ? NAN : INFINITY;
    } else {
        int64_t scale = (int64_t)h5q_max(exponent, 1) - t->exponent_bias - fraction_bits(t);
        scale = scale > EXPONENT_BOUND ? EXPONENT_BOUND : scale < -EXPONENT_BOUND ? -EXPONENT_BOUND : scale;
        magnitude = ldexpl(load_mantissa(t, element, t->mantissa_bits, exponent && !stores_leading_bit(t)),
                           (int)scale);
    }
    return h5q_get_field(t, element, t->sign_position, 1) ? -magnitude : magnitude;
}

static void store_fields(const h5q_type *t, uint64_t exponent, long double mantissa, uint8_t *element) {
    h5q_set_field(t, element, t->exponent_position, t->exponent_bits, exponent);
    for (unsigned done = 0; done < t->mantissa_bits; done += 32) {
        uint64_t part = (uint64_t)fmodl(ldexpl(mantissa, -(int)done), 0x1p32L);
        h5q_set_field(t, element, t->mantissa_position + done, (unsigned)h5q_min(32, t->mantissa_bits - done),
                      part);
    }
}

bool h5q_store_float(const h5q_type *t, long double value, uint8_t *element) {
    memset(element, 0, t->size);
    h5q_set_field(t, element, t->sign_position, 1, signbit(value) != 0);
    if (value == 0) return true;
    const long double leading_one = ldexpl(1, (int)fraction_bits(t));
    const int64_t special = (int64_t)h5q_low_bits(t->exponent_bits);
    int64_t exponent = special;
    long double mantissa = 0;
    if (isfinite(value)) {
        exponent = (int64_t)ilogbl(value) + t->exponent_bias;
        if (exponent < 1) exponent = 1;
        mantissa = nearbyintl(ldexpl(fabsl(value), (int)(fraction_bits(t) + t->exponent_bias - exponent)));
        if (mantissa >= 2 * leading_one) mantissa /= 2, exponent++;
        if (mantissa < leading_one) exponent = 0;
    }
    if (exponent >= special)
        store_fields(t, (uint64_t)special, isnan(value) ? 1.5L * leading_one : leading_one, element);
    else
        store_fields(t, (uint64_t)exponent, mantissa, element);
    return exponent < special || !isfinite(value);
}
