/* The value is scaled to six digits with one multiplication, which is off by less than 1e-9. That settles
 * the rounding unless the result lies as close as that to a half, and only then is more work done. */
#include "cli/text/number/general.h"

#include "cli/text/number/exponents.h"
#include "cli/text/number/powers_of_ten.h"
#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/wide_powers.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { DIGITS = 6, LARGEST_EXACT_POWER = 22 };

/* Negative, zero or positive as value * 10^power is below, at or above `half`; NaN if that is not cheap
 * to tell. A fused multiply-add rounds only once, so its sign is exact. */
static double side_of_half(double value, int power, double half) {
    if (power > LARGEST_EXACT_POWER || power < -LARGEST_EXACT_POWER) return NAN;
    return power >= 0 ? fma(value, power_of_ten(power), -half) : fma(-half, power_of_ten(-power), value);
}

/* The power of ten of a positive value's first digit. */
static inline int decimal_exponent(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int guess = decimal_exponent_of_power((int)(bits >> 52) - 1023);
    return guess + (value >= power_of_ten(guess + 1));
}

/* Round a positive value to `digits` * 10^(exponent - 5). */
static inline bool round_to_six(double value, uint32_t *digits, int *exponent) {
    *exponent = decimal_exponent(value);
    double scaled = value * power_of_ten(DIGITS - 1 - *exponent);
    *digits = (uint32_t)scaled;
    double excess = scaled - *digits - 0.5;
    if (fabs(excess) < 1e-8) {
        excess = side_of_half(value, DIGITS - 1 - *exponent, *digits + 0.5);
        if (isnan(excess)) return false;
        if (excess == 0) excess = *digits % 2;
    }
    *digits += excess > 0;
    if (*digits == 1000000) {
        *digits = 100000;
        ++*exponent;
    }
    return true;
}

/* `whole` of the `count` digits go before the point. */
static inline char *put_with_point(char *out, uint64_t characters, unsigned count, unsigned whole) {
    put_word(out, characters);
    put_word(out + whole, '.' | characters >> 8 * whole << 8);
    return out + (count > whole ? count + 1 : whole);
}

static char *put_unusual(char *out, double magnitude, int digits) {
    const char *word = magnitude == 0 ? "0\0" : isnan(magnitude) ? "nan" : isinf(magnitude) ? "inf" : NULL;
    if (!word) return out + snprintf(out, GENERAL_ROOM - 1, "%.*g", digits, magnitude);
    memcpy(out, word, 3);
    return out + (magnitude == 0 ? 1 : 3);
}

char *put_general(char *out, double value) {
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    uint32_t digits;
    int exponent;
    if (!(value > 1e-290 && value < 1e290) || !round_to_six(value, &digits, &exponent))
        return put_unusual(out, value, DIGITS);

    uint64_t spread = eight_digits(digits) >> 16, characters = spread | ASCII_ZEROS;
    unsigned count = 8 - (unsigned)__builtin_clzll(spread) / 8; /* without trailing zeros */
    if (exponent < -4 || exponent >= DIGITS)
        return put_exponent(put_with_point(out, characters, count, 1), 'e', exponent);
    if (exponent >= 0) return put_with_point(out, characters, count, (unsigned)exponent + 1);
    memcpy(out, "0.00000", 8);
    put_word(out + 1 - exponent, characters);
    return out + 1 - exponent + count;
}

/* Round a positive value to `digits` * 10^(exponent - 14). The product of its significand and the leading 64
 * bits of the power of ten is off by less than 2^-13 of the last digit. False if it is that close to a half.
 */
static inline bool round_to_fifteen(double value, uint64_t *digits, int *exponent) {
    const uint64_t half = UINT64_C(1) << 63, error = UINT64_C(1) << 52, limit = UINT64_C(1000000000000000);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *exponent = decimal_exponent(value);
    int power = 14 - *exponent;
    int shift = 62 - ((int)(bits >> 52) - 1023) - binary_exponent_of_power(power);
    wide scaled = multiply_wide(bits << 11 | half, wide_power(power).high);
    uint64_t fraction = scaled.high << (64 - shift) | scaled.low >> shift;
    *digits = (scaled.high >> shift) + (fraction >= half);
    if (*digits == limit) {
        *digits /= 10;
        ++*exponent;
    }
    return fraction - (half - error) > 2 * error;
}

char *put_fifteen_digits(char *out, double value) {
    enum { COUNT = 15 };
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    uint64_t digits;
    int exponent;
    if (!(value > 1e-290 && value < 1e290) || !round_to_fifteen(value, &digits, &exponent))
        return put_unusual(out, value, COUNT);

    uint64_t front = eight_digits((uint32_t)(digits / 10000000));
    uint64_t back = eight_digits((uint32_t)(digits % 10000000)) >> 8;
    int count =
        back ? 16 - __builtin_clzll(back) / 8 : 8 - __builtin_clzll(front) / 8; /* to the last not 0 */
    front |= ASCII_ZEROS, back |= ASCII_ZEROS;
    bool has_exponent = exponent < -4 || exponent >= COUNT;
    if (exponent < 0 && !has_exponent) {
        memcpy(out, "0.00000", 8);
        out += 1 - exponent;
        put_word(out, front);
        put_word(out + 8, back);
        return out + count;
    }
    int whole = has_exponent ? 1 : exponent + 1;
    put_word(out, front);
    if (whole < 8) {
        put_word(out + whole + 1, front >> 8 * whole);
        put_word(out + 9, back);
    } else {
        put_word(out + 8, back);
        put_word(out + whole + 1, back >> 8 * (whole - 8));
    }
    out[whole] = '.';
    out += count > whole ? count + 1 : whole;
    return has_exponent ? put_exponent(out, 'e', exponent) : out;
}
