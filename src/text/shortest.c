/* The digits come from Raffaello Giulietti's algorithm, "The Schubfach way to render doubles". The interval
 * of numbers that round to the value is scaled by a power of ten until it is from 1 to 10 wide. It then holds
 * at most one multiple of ten, which is the answer; failing that, the answer is the nearest integer. */
#include "text/shortest.h"

#include "text/integer.h"
#include "text/powers_of_ten.h"
#include "text/wide_powers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 17, FIRST_LARGE_EXPONENT = 16, LAST_PLAIN_EXPONENT = -4 };

/* significand * 2^exponent or significand * 10^exponent. */
typedef struct {
    uint64_t significand;
    int exponent;
} scaled;

float_format float_format_of(const h5q_type *type) {
    float_format native = type->native == H5Q_FLOAT32 ? SINGLE_FORMAT : DOUBLE_FORMAT;
    int64_t least = 1 - (int64_t)type->exponent_bias - type->mantissa_bits;
    bool is_narrower = type->leading_bit == H5Q_LEADING_IMPLIED && type->order != H5Q_VAX_ORDER &&
                       type->mantissa_bits > 0 && (int)type->mantissa_bits < native.precision &&
                       least >= native.least_exponent;
    return is_narrower ? (float_format){(int)type->mantissa_bits + 1, (int)least, false} : native;
}

/* floor((x * factor + addend) / 2^20), for logarithms. The bias keeps the shifted number positive. */
static inline int fixed_product(int x, int factor, int addend) {
    return (int)(((int64_t)x * factor + addend + (INT64_C(2048) << 20)) >> 20) - 2048;
}

enum { LOG10_OF_2 = 315653, LOG10_OF_THREE_QUARTERS = -131008, LOG2_OF_10 = 3483294 };

/* A positive value, with the significand that it has in `format`. */
static inline scaled decompose(double value, float_format format) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t significand = bits >> 52 ? bits << 12 >> 12 | UINT64_C(1) << 52 : bits;
    int exponent = (bits >> 52 ? (int)(bits >> 52) : 1) - 1075;
    int unused = 64 - __builtin_clzll(significand) - format.precision;
    if (exponent + unused < format.least_exponent) unused = format.least_exponent - exponent;
    return (scaled){significand >> unused, exponent + unused};
}

/* power * x / 2^128, made odd if it is not whole, so that comparisons with even numbers stay exact. */
static inline uint64_t scale(wide power, uint64_t x) {
    wide upper = multiply_wide(power.high, x);
    uint64_t fraction = upper.low + multiply_wide(power.low, x).high;
    return (upper.high + (fraction < upper.low)) | (fraction > 1);
}

static inline scaled to_decimal(scaled binary, float_format format) {
    uint64_t c = binary.significand;
    bool is_lopsided = c == UINT64_C(1) << (format.precision - 1) && binary.exponent > format.least_exponent;
    int exponent = fixed_product(binary.exponent, LOG10_OF_2, is_lopsided ? LOG10_OF_THREE_QUARTERS : 0);
    int shift = binary.exponent + fixed_product(-exponent, LOG2_OF_10, 0) + 1;
    wide power = wide_powers()[-exponent - LEAST_WIDE_POWER];

    /* In quarters. Ties round to even, so the interval of an odd significand is open. */
    uint64_t lowest = scale(power, (4 * c - 2 + is_lopsided) << shift) + c % 2;
    uint64_t middle = scale(power, 4 * c << shift);
    uint64_t highest = scale(power, (4 * c + 2) << shift) - c % 2;

    uint64_t below = middle / 4, ten = highest / 40 * 10;
    bool rounds_up = (4 * below < lowest) | ((middle % 4 + below % 2 > 2) & (4 * below + 4 <= highest));
    return (scaled){(below >= 10) & (4 * ten >= lowest) ? ten : below + rounds_up, exponent};
}

/* Spell the digits, filled up with zeros to MOST_DIGITS, and return how many come before those zeros.
 * `exponent` becomes that of the first digit. */
static inline int spell_digits(char *digits, scaled decimal, int *exponent) {
    int length = fixed_product(64 - __builtin_clzll(decimal.significand), LOG10_OF_2, 0);
    length += decimal.significand >= (uint64_t)(int64_t)power_of_ten(length);
    *exponent = decimal.exponent + length - 1;
    const uint64_t eight = 100000000;
    uint64_t all = decimal.significand * (uint64_t)(int64_t)power_of_ten(MOST_DIGITS - length);
    uint32_t nine = (uint32_t)(all / eight);
    uint64_t middle = eight_digits((uint32_t)(nine % eight)), last = eight_digits((uint32_t)(all % eight));
    digits[0] = (char)('0' + nine / eight);
    put_word(digits + 1, middle | ASCII_ZEROS);
    put_word(digits + 9, last | ASCII_ZEROS);
    return last ? 17 - __builtin_clzll(last) / 8 : middle ? 9 - __builtin_clzll(middle) / 8 : 1;
}

static char *put_exponent(char *out, int exponent) {
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    out[2] = '0';
    return put_short(out + 2 + (abs(exponent) < 10), (uint32_t)abs(exponent));
}

/* For all but whole numbers without an exponent. The copies have fixed sizes, which makes them cheap. */
static inline char *put_decimal(char *out, scaled decimal) {
    char digits[2 * MOST_DIGITS] = {0};
    int exponent, count = spell_digits(digits, decimal, &exponent);
    bool is_plain = exponent >= LAST_PLAIN_EXPONENT && exponent < FIRST_LARGE_EXPONENT;
    if (is_plain && exponent < 0) {
        memcpy(out, "0.00000", 8);
        memcpy(out + 1 - exponent, digits, MOST_DIGITS);
        return out + 1 - exponent + count;
    }
    int whole = is_plain ? exponent + 1 : 1;
    memcpy(out, digits, MOST_DIGITS - 1);
    out[whole] = '.';
    memcpy(out + whole + 1, digits + whole, MOST_DIGITS - 1);
    out += count > whole ? count + 1 : whole;
    return is_plain ? out : put_exponent(out, exponent);
}

static char *put_three(char *out, const char *word) {
    memcpy(out, word, 4);
    return out + 3;
}

char *put_shortest_as(char *out, double value, float_format format) {
    if (isnan(value)) return put_three(out, "nan");
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    /* Fewer digits would not shorten a whole number: the largest half is 65504, not 65500. */
    if (value < 1e16 && value == (double)(int64_t)value) {
        out = put_unsigned(out, (uint64_t)(int64_t)value);
        memcpy(out, ".0", 3);
        return out + 2 * format.keeps_point;
    }
    if (isinf(value)) return put_three(out, "inf");
    return put_decimal(out, to_decimal(decompose(value, format), format));
}

/* Any shorter spelling is also the one of LDBL_DIG digits, whose trailing zeros %g drops. */
char *put_shortest_long(char *out, long double value) {
    if (isnan(value)) return put_three(out, "nan");
    for (int digits = fabsl(value) < LDBL_MIN ? 1 : LDBL_DIG;; digits++) {
        int length = snprintf(out, SHORTEST_ROOM, "%.*Lg", digits, value);
        if (digits == LDBL_DECIMAL_DIG || strtold(out, NULL) == value) return out + length;
    }
}
