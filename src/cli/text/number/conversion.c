/* The significand is multiplied by the leading 128 bits of a power of ten. That gives the digits, and 64 bits
 * of the fraction after them which are off by a few units at most. */
#include "cli/text/number/conversion.h"

#include "cli/text/number/exponents.h"
#include "core/base/checked.h"
#include "core/base/cursor.h"
#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/wide_powers.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_DIGITS = 18 };

#define TOP_BIT (UINT64_C(1) << 63)

/* The value is significand * 2^(exponent - 63). Unless it is zero, the significand has its top bit set. */
typedef struct {
    uint64_t significand;
    int exponent;
    bool is_negative;
} binary;

/* Set `digits` to the number times 10^power, rounded to an integer. */
static inline bool scale(binary number, int power, uint64_t *digits) {
    enum { LARGEST_ERROR = 8, LAST_ONE_WORD_POWER = 27 };
    *digits = 0;
    if (number.significand == 0) return true;
    if (power < LEAST_WIDE_POWER || power > GREATEST_WIDE_POWER) return false;
    int shift = 62 - number.exponent - binary_exponent_of_power(power); /* of the product's high word */
    if (shift < 1) return false;
    if (shift > 65) return true;

    wide factor = wide_power(power), product = multiply_wide(number.significand, factor.high);
    bool is_exact = power >= 0 && power <= LAST_ONE_WORD_POWER;
    if (!is_exact) {
        uint64_t more = multiply_wide(number.significand, factor.low).high;
        product.low += more;
        product.high += product.low < more;
    }
    if (shift >= 64) {
        product = (wide){product.high >> 2, product.high << 62 | product.low >> 2 | ((product.low & 3) != 0)};
        shift -= 2;
    }
    uint64_t fraction = product.high << (64 - shift) | product.low >> shift;
    *digits = product.high >> shift;
    if (is_exact) {
        /* A tie goes to the even number. */
        fraction |= (product.low << (64 - shift) != 0) | (*digits & 1);
        *digits += fraction > TOP_BIT;
        return true;
    }
    *digits += fraction >= TOP_BIT;
    return fraction - (TOP_BIT - LARGEST_ERROR) > 2 * LARGEST_ERROR;
}

/* Round to `count` digits, the first of which stands for 10^exponent. */
static inline bool round_to_digits(binary number, unsigned count, uint64_t *digits, int *exponent) {
    *exponent = number.significand ? decimal_exponent_of_power(number.exponent) : 0;
    /* That is right or one too low. A look at the next power nearly always tells, and needs no branch. */
    int next = *exponent + 1;
    if (next < LEAST_WIDE_POWER || next > GREATEST_WIDE_POWER) return false;
    bool is_near_next = binary_exponent_of_power(next) == number.exponent;
    bool is_above_next = number.significand > wide_power(next).high;
    *exponent += is_near_next & is_above_next;
    for (;; ++*exponent) {
        if (!scale(number, (int)count - 1 - *exponent, digits)) return false;
        if (*digits < whole_power_of_ten(count)) return true;
    }
}

static inline bool is_general(const float_conversion *c) {
    return c->letter == 'g' || c->letter == 'G';
}

__attribute__((always_inline)) static inline bool round_binary(const float_conversion *c, binary number,
                                                               rounded_form *r, uint64_t *digits) {
    r->is_negative = number.is_negative;
    r->has_exponent = false;
    r->decimals = c->precision;
    if (c->letter == 'f' || c->letter == 'F')
        return c->precision <= MOST_DIGITS && scale(number, (int)c->precision, digits);
    if (c->letter == 'a' || c->letter == 'A') return false;

    unsigned count = is_general(c) && c->precision ? c->precision : c->precision + 1;
    if (count > MOST_DIGITS || !round_to_digits(number, count, digits, &r->exponent)) return false;
    r->has_exponent = !is_general(c) || r->exponent < -4 || r->exponent >= (int)count;
    r->decimals = (unsigned)((int)count - 1 - (r->has_exponent ? 0 : r->exponent));
    /* Where rounding brings on the exponent, glibc's %#g leaves out the zeros that C asks for. */
    return !(is_general(c) && c->keeps_point && r->exponent == (int)count);
}

void round_doubles(const float_conversion *conversion, const double *values, size_t count,
                   rounded_floats *rounded) {
    enum { STORED_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
    const float_conversion c = *conversion;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bool is_zero = !(bits & ~TOP_BIT);
        binary number = {.significand = is_zero ? 0 : bits << (63 - STORED_BITS) | TOP_BIT,
                         .exponent = (int)((bits & ~TOP_BIT) >> STORED_BITS) - BIAS,
                         .is_negative = bits & TOP_BIT};
        rounded->digits[i] = 0;
        rounded->forms[i].is_rounded = (is_zero || abs(number.exponent) < BIAS) &&
                                       round_binary(&c, number, &rounded->forms[i], &rounded->digits[i]);
    }
    spell_rows(rounded->digits, count, rounded->rows);
}

#if LDBL_MANT_DIG == 64
/* x87's significand fits a word. It comes first, and then the exponent and the sign. */
void round_long_doubles(const float_conversion *conversion, const void *values, size_t count,
                        rounded_floats *rounded) {
    enum { BIAS = LDBL_MAX_EXP - 1 };
    const float_conversion c = *conversion;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *value = (const uint8_t *)values + i * sizeof(long double);
        uint64_t significand = h5q_load_le(value, 8), top = h5q_load_le(value + 8, 2);
        binary number = {significand, (int)(top & INT16_MAX) - BIAS, top > INT16_MAX};
        bool is_zero = !significand && number.exponent == -BIAS;
        bool is_normal = significand >= TOP_BIT && abs(number.exponent) < BIAS;
        rounded->digits[i] = 0;
        rounded->forms[i].is_rounded =
            (is_zero || is_normal) && round_binary(&c, number, &rounded->forms[i], &rounded->digits[i]);
    }
    spell_rows(rounded->digits, count, rounded->rows);
}
#else
void round_long_doubles(const float_conversion *conversion, const void *values, size_t count,
                        rounded_floats *rounded) {
    double nearest[ROWS_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++) {
        long double value;
        memcpy(&value, (const uint8_t *)values + i * sizeof value, sizeof value);
        nearest[i] = value == (double)value ? (double)value : NAN; /* which is left to printf */
    }
    round_doubles(conversion, nearest, count, rounded);
}
#endif

/* The zeros at the end of a row, or at least `most` of them. */
static inline size_t count_trailing_zeros(const char *row, size_t most) {
    for (size_t zeros = 0; zeros < most; zeros += 8) {
        uint64_t word = h5q_load_le((const uint8_t *)row + ROW_DIGITS - 8 - zeros, 8) ^ ASCII_ZEROS;
        if (word) return zeros + (size_t)__builtin_clzll(word) / 8;
    }
    return most;
}

char *put_rounded(char *out, const float_conversion *c, const rounded_floats *rounded, size_t index) {
    const rounded_form *number = &rounded->forms[index];
    assert(number->is_rounded && number->decimals < ROW_DIGITS);
    const char signs[] = {c->sign, '-'};
    *out = signs[number->is_negative];
    char *digits = out + (number->is_negative | (c->sign != 0));

    const char *row = rounded->rows[index];
    size_t decimals = number->decimals, point = ROW_DIGITS - decimals;
    size_t first = h5q_min(ROW_DIGITS - count_digits(rounded->digits[index]), point - 1);
    if (is_general(c) && !c->keeps_point) decimals -= h5q_min(count_trailing_zeros(row, decimals), decimals);
    memcpy(digits, row + first, ROW_DIGITS);
    char *end = digits + (point - first);
    *end = '.';
    memcpy(end + 1, row + point, ROW_DIGITS);
    end += decimals + ((decimals != 0) | c->keeps_point);
    if (number->has_exponent) end = put_exponent(end, c->letter < 'a' ? 'E' : 'e', number->exponent);
    if (end >= out + c->width) return end;

    size_t padding = c->width - (size_t)(end - out);
    char *gap = c->is_left_aligned ? end : c->pads_with_zeros ? digits : out;
    memmove(gap + padding, gap, (size_t)(end - gap));
    memset(gap, c->pads_with_zeros && !c->is_left_aligned ? '0' : ' ', padding);
    return out + c->width;
}
