/* The digits come from Raffaello Giulietti's algorithm, "The Schubfach way to render doubles". The interval
 * of numbers that round to the value is scaled by a power of ten until it is from 1 to 10 wide. It then holds
 * at most one multiple of ten, which is the answer; failing that, the answer is the nearest integer. */
#include "toolkit/text/number/shortest.h"

#include "toolkit/text/element.h"
#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/wide_powers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MOST_DIGITS = 17, FIRST_LARGE_EXPONENT = 16, LAST_PLAIN_EXPONENT = -4 };

/* significand * 2^exponent or significand * 10^exponent. */
typedef struct {
    uint64_t significand;
    int exponent;
} scaled;

float_format h5q_float_format_of(const h5q_type *type) {
    return h5q_is_half(type) ? HALF_FORMAT : type->native == H5Q_FLOAT32 ? SINGLE_FORMAT : DOUBLE_FORMAT;
}

/* floor((x * factor + addend) / 2^20), for logarithms. GCC and Clang shift the sign in. */
static inline int fixed_product(int x, int factor, int addend) {
    return (x * factor + addend) >> 20;
}

enum { LOG10_OF_2 = 315653, LOG10_OF_THREE_QUARTERS = -131008, LOG2_OF_10 = 3483294 };

/* A positive value, with the significand that it has in `format`. */
static inline scaled decompose(double value, float_format format) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t significand = bits >> 52 ? bits << 12 >> 12 | UINT64_C(1) << 52 : bits;
    int exponent = (bits >> 52 ? (int)(bits >> 52) : 1) - 1075;
    if (format.precision == DBL_MANT_DIG) return (scaled){significand, exponent};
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
    /* Below a power of two, the values lie twice as close. */
    bool is_lopsided = !(c & (c - 1)) && binary.exponent > format.least_exponent;
    int exponent = fixed_product(binary.exponent, LOG10_OF_2, is_lopsided ? LOG10_OF_THREE_QUARTERS : 0);
    int shift = binary.exponent + fixed_product(-exponent, LOG2_OF_10, 0) + 1;
    wide power = wide_power(-exponent);

    /* In quarters. Ties round to even, so the interval of an odd significand is open. */
    uint64_t lowest = scale(power, (4 * c - 2 + is_lopsided) << shift) + c % 2;
    uint64_t middle = scale(power, 4 * c << shift);
    uint64_t highest = scale(power, (4 * c + 2) << shift) - c % 2;

    uint64_t below = middle / 4, ten = highest / 40 * 10;
    uint64_t nearest = (middle + 1 + below % 2) / 4, least = (lowest + 3) / 4;
    if (nearest < least) nearest = least;
    /* A mask, because a branch here is wrong half of the time. */
    uint64_t has_ten = -(uint64_t)((below >= 10) & (ten >= least));
    return (scaled){nearest ^ ((nearest ^ ten) & has_ten), exponent};
}

/* MOST_DIGITS digits, one to a byte as eight_digits gives them. */
typedef struct {
    uint64_t first, middle, last;
    int count;    /* without trailing zeros */
    int exponent; /* of the first */
} digit_words;

/* eight_digits for two values at once. */
static inline void sixteen_digits(uint32_t high, uint32_t low, uint64_t words[2]) {
#ifdef __SSE2__
    __m128i eights = _mm_set_epi64x(low, high);
    __m128i upper = _mm_srli_epi64(_mm_mul_epu32(eights, _mm_set1_epi64x(109951163)), 40);
    __m128i lower = _mm_sub_epi32(eights, _mm_mul_epu32(upper, _mm_set1_epi64x(10000)));
    __m128i fours = _mm_or_si128(upper, _mm_slli_epi64(lower, 32));
    upper = _mm_srli_epi16(_mm_mulhi_epu16(fours, _mm_set1_epi32(5243)), 3);
    lower = _mm_sub_epi16(fours, _mm_mullo_epi16(upper, _mm_set1_epi32(100)));
    __m128i twos = _mm_or_si128(upper, _mm_slli_epi32(lower, 16));
    upper = _mm_mulhi_epu16(twos, _mm_set1_epi16(6554));
    /* upper | (twos - 10 * upper) << 8 */
    __m128i ones = _mm_sub_epi16(_mm_slli_epi16(twos, 8), _mm_mullo_epi16(upper, _mm_set1_epi16(2559)));
    memcpy(words, &ones, sizeof ones);
#else
    words[0] = eight_digits(high);
    words[1] = eight_digits(low);
#endif
}

static inline digit_words digits_of(scaled decimal) {
    static const uint8_t fillers[] = {1, 10, 100};
    const uint64_t eight = 100000000, sixteen = eight * eight;
    uint64_t all = decimal.significand;
    int exponent = decimal.exponent + MOST_DIGITS - 1;
    if (all < eight * 10) all *= eight / 10, exponent -= 7;
    for (; all < sixteen / 100; exponent -= 2) all *= 100;
    uint64_t missing = (uint64_t)(all < sixteen) + (all < sixteen / 10);
    all *= fillers[missing];
    uint32_t nine = (uint32_t)(all / eight);
    uint64_t words[2];
    sixteen_digits(nine % (uint32_t)eight, (uint32_t)(all % eight), words);
    uint64_t middle = words[0], last = words[1];
    int count = last ? 17 - (__builtin_clzll(last) >> 3) : middle ? 9 - (__builtin_clzll(middle) >> 3) : 1;
    return (digit_words){nine / (uint32_t)eight, middle, last, count, exponent - (int)missing};
}

static char *put_exponent(char *out, int exponent) {
    out[0] = 'e';
    out[1] = exponent < 0 ? '-' : '+';
    out[2] = '0';
    return put_short(out + 2 + (abs(exponent) < 10), (uint32_t)abs(exponent));
}

/* For all but whole numbers without an exponent. The digits, after any leading zeros, are written one place
 * to the right, and those before the point then move back. */
static inline char *put_decimal(char *out, digit_words d) {
    bool is_plain = d.exponent >= LAST_PLAIN_EXPONENT && d.exponent < FIRST_LARGE_EXPONENT;
    int shown = is_plain ? d.exponent : 0, zeros = -shown & -(shown < 0), whole = shown + zeros + 1;
    uint64_t head = (d.first | d.middle << 8) << 8 * zeros | ASCII_ZEROS;
    put_word(out + 1, head);
    put_word(out + 2 + zeros, d.middle | ASCII_ZEROS);
    put_word(out + 10 + zeros, d.last | ASCII_ZEROS);
    if (whole < 8) {
        uint64_t after_point = UINT64_MAX << 8 * whole;
        put_word(out, (head & ~after_point) | (head << 8 & after_point));
    } else {
        memmove(out, out + 1, (size_t)whole);
    }
    out[whole] = '.';
    if (is_plain) return out + zeros + d.count + 1;
    return put_exponent(out + d.count + (d.count > 1), d.exponent);
}

static char *put_three(char *out, const char *word) {
    memcpy(out, word, 4);
    return out + 3;
}

/* Fewer digits would not shorten a whole number: the largest half is 65504, not 65500. */
static inline bool is_spelled_whole(double magnitude) {
    return magnitude < 1e16 && magnitude == (double)(int64_t)magnitude;
}

char *h5q_put_shortest_as(char *out, double value, float_format format) {
    if (isnan(value)) return put_three(out, "nan");
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    if (is_spelled_whole(value)) {
        out = put_unsigned(out, (uint64_t)(int64_t)value);
        memcpy(out, ".0", 3);
        return out + 2 * format.keeps_point;
    }
    if (isinf(value)) return put_three(out, "inf");
    return put_decimal(out, digits_of(to_decimal(decompose(value, format), format)));
}

/* One value is a long chain of steps that each wait for the last. Taking each stage for many values before
 * the next lets the processor overlap them. */
__attribute__((flatten)) char *h5q_put_doubles(char *out, const void *values, size_t count, char separator,
                                               put_float_fn *put, float_format format) {
    double all[DOUBLES_AT_ONCE];
    scaled decimals[DOUBLES_AT_ONCE];
    digit_words digits[DOUBLES_AT_ONCE];
    memcpy(all, values, count * sizeof *all);
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabs(all[i]);
        bool is_ordinary = magnitude <= DBL_MAX && !is_spelled_whole(magnitude);
        decimals[i] =
            is_ordinary ? to_decimal(decompose(magnitude, DOUBLE_FORMAT), DOUBLE_FORMAT) : (scaled){0};
    }
    for (size_t i = 0; i < count; i++)
        digits[i] = decimals[i].significand ? digits_of(decimals[i]) : (digit_words){0};
    for (size_t i = 0; i < count; i++) {
        *out = '-';
        out = digits[i].count ? put_decimal(out + (all[i] < 0), digits[i]) : put(out, all[i], format);
        *out++ = separator;
    }
    return out;
}

/* Any shorter spelling is also the one of LDBL_DIG digits, whose trailing zeros %g drops. */
char *h5q_put_shortest_long(char *out, long double value) {
    if (isnan(value)) return put_three(out, "nan");
    for (int digits = fabsl(value) < LDBL_MIN ? 1 : LDBL_DIG;; digits++) {
        int length = snprintf(out, SHORTEST_ROOM, "%.*Lg", digits, value);
        if (digits == LDBL_DECIMAL_DIG || strtold(out, NULL) == value) return out + length;
    }
}
