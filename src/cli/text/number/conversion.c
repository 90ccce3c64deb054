/* The significand is multiplied by the leading 128 bits of a power of ten. That gives the digits, and 64 bits
 * of the fraction after them which are off by a few units at most. */
#include "cli/text/number/conversion.h"

#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/wide_powers.h"

#include <float.h>
#include <math.h>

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
    enum { DOUBT = 8 };
    *digits = 0;
    if (number.significand == 0) return true;
    if (power < LEAST_WIDE_POWER || power > GREATEST_WIDE_POWER) return false;
    /* 1741647 / 2^19 is log2(10). */
    int binary_power = (int)(((int64_t)power * 1741647 + (INT64_C(2048) << 19)) >> 19) - 2048;
    int shift = 62 - number.exponent - binary_power; /* of the product's high word */
    if (shift < 0) return false;
    if (shift > 65) return true;

    wide factor = wide_power(power), product = multiply_wide(number.significand, factor.high);
    uint64_t more = multiply_wide(number.significand, factor.low).high;
    product.low += more;
    product.high += product.low < more;
    uint64_t fraction = product.low;
    if (shift >= 64)
        fraction = product.high >> (shift - 64);
    else if (shift > 0)
        fraction = product.high << (64 - shift) | product.low >> shift;
    *digits = shift >= 64 ? 0 : product.high >> shift;
    if (*digits == UINT64_MAX) return false;
    *digits += fraction >= TOP_BIT;
    return fraction - (TOP_BIT - DOUBT) > 2 * DOUBT;
}

static const uint64_t exact_powers[MOST_DIGITS + 1] = {1,
                                                       10,
                                                       100,
                                                       1000,
                                                       10000,
                                                       100000,
                                                       1000000,
                                                       10000000,
                                                       100000000,
                                                       1000000000,
                                                       10000000000,
                                                       100000000000,
                                                       1000000000000,
                                                       10000000000000,
                                                       100000000000000,
                                                       1000000000000000,
                                                       10000000000000000,
                                                       100000000000000000,
                                                       1000000000000000000};

/* Round to `count` digits, the first of which stands for 10^exponent. */
static inline bool round_to_digits(binary number, unsigned count, uint64_t *digits, int *exponent) {
    /* 78913 / 2^18 is log10(2), and the guess is right or one too low. */
    *exponent = number.significand
                    ? (int)(((int64_t)number.exponent * 78913 + (INT64_C(5000) << 18)) >> 18) - 5000
                    : 0;
    for (;; ++*exponent) {
        if (!scale(number, (int)count - 1 - *exponent, digits)) return false;
        if (*digits < exact_powers[count]) return true;
    }
}

/* The digits, with a point before the last `decimals` of them. Up to 22 of those may be leading zeros. */
static inline char *put_decimals(char *out, uint64_t digits, unsigned decimals, bool keeps_point) {
    enum { WIDTH = 24 };
    const uint64_t eight = 100000000;
    char spelled[2 * WIDTH] = {0};
    uint64_t words[] = {digits < eight * eight ? 0 : eight_digits((uint32_t)(digits / eight / eight)),
                        digits < eight ? 0 : eight_digits((uint32_t)(digits / eight % eight)),
                        eight_digits((uint32_t)(digits % eight))};
    for (size_t i = 0; i < 3; i++) put_word(spelled + 8 * i, words[i] | ASCII_ZEROS);
    unsigned word = words[0] ? 0 : words[1] ? 1 : 2, point = WIDTH - decimals;
    unsigned first = 8 * word + (unsigned)__builtin_ctzll(words[word] | UINT64_C(1) << 56) / 8;
    if (first >= point) first = point - 1;
    memcpy(out, spelled + first, WIDTH);
    out += point - first;
    *out = '.';
    memcpy(out + 1, spelled + point, WIDTH);
    return out + decimals + (decimals || keeps_point);
}

static inline char *without_trailing_zeros(char *end) {
    while (end[-1] == '0') end--;
    return end - (end[-1] == '.');
}

static inline char *put_exponent(char *out, int exponent, bool is_capital) {
    unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent);
    *out++ = is_capital ? 'E' : 'e';
    *out++ = exponent < 0 ? '-' : '+';
    if (magnitude >= 100) *out++ = (char)('0' + magnitude / 100);
    *out++ = (char)('0' + magnitude / 10 % 10);
    *out++ = (char)('0' + magnitude % 10);
    return out;
}

static char *put_magnitude(char *out, const float_conversion *c, binary number) {
    bool is_capital = c->letter < 'a', is_general = c->letter == 'g' || c->letter == 'G';
    uint64_t digits;
    if (c->letter == 'f' || c->letter == 'F')
        return c->precision <= MOST_DIGITS && scale(number, (int)c->precision, &digits)
                   ? put_decimals(out, digits, c->precision, c->keeps_point)
                   : NULL;
    if (!is_general && c->letter != 'e' && c->letter != 'E') return NULL;

    unsigned count = is_general && c->precision ? c->precision : c->precision + 1;
    int exponent;
    if (count > MOST_DIGITS || !round_to_digits(number, count, &digits, &exponent)) return NULL;
    /* Where rounding brings on the exponent, glibc's %#g leaves out the zeros that C asks for. */
    if (is_general && c->keeps_point && exponent == (int)count) return NULL;
    bool has_exponent = !is_general || exponent < -4 || exponent >= (int)count;
    unsigned decimals = (unsigned)((int)count - 1 - (has_exponent ? 0 : exponent));
    out = put_decimals(out, digits, decimals, c->keeps_point);
    if (is_general && decimals && !c->keeps_point) out = without_trailing_zeros(out);
    return has_exponent ? put_exponent(out, exponent, is_capital) : out;
}

static char *put_binary(char *out, const float_conversion *c, binary number) {
    *out = (char)(number.is_negative ? '-' : c->sign);
    char *digits = out + (*out != 0), *end = put_magnitude(digits, c, number);
    if (!end || end >= out + c->width) return end;
    size_t padding = c->width - (size_t)(end - out);
    char *gap = c->is_left_aligned ? end : c->pads_with_zeros ? digits : out;
    memmove(gap + padding, gap, (size_t)(end - gap));
    memset(gap, c->pads_with_zeros && !c->is_left_aligned ? '0' : ' ', padding);
    return out + c->width;
}

char *put_converted(char *out, const float_conversion *conversion, double value) {
    enum { STORED_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
    if (!isnormal(value) && value != 0) return NULL;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    binary number = {.significand = value == 0 ? 0 : bits << (63 - STORED_BITS) | TOP_BIT,
                     .exponent = (int)((bits & ~TOP_BIT) >> STORED_BITS) - BIAS,
                     .is_negative = bits & TOP_BIT};
    return put_binary(out, conversion, number);
}

char *put_converted_long(char *out, const float_conversion *conversion, long double value) {
    if (value == (double)value) return put_converted(out, conversion, (double)value);
    /* Only x87's significand fits a word. It comes first, and then the exponent and the sign. */
    if (LDBL_MANT_DIG != 64 || !isnormal(value)) return NULL;
    struct {
        uint64_t significand;
        uint16_t sign_and_exponent;
    } parts = {0};
    memcpy(&parts, &value, sizeof parts < sizeof value ? sizeof parts : sizeof value);
    return put_binary(
        out, conversion,
        (binary){parts.significand, (parts.sign_and_exponent & INT16_MAX) - (LDBL_MAX_EXP - 1), value < 0});
}
