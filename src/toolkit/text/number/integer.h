/* Integers in decimal, eight digits at a time within one machine word. */
#ifndef H5Q_TOOLKIT_TEXT_NUMBER_INTEGER_H
#define H5Q_TOOLKIT_TEXT_NUMBER_INTEGER_H

#include <stdint.h>
#include <string.h>

/* The room that these need; they may scribble past the end that they return. */
enum { INTEGER_ROOM = 32 };

#define ASCII_ZEROS UINT64_C(0x3030303030303030)

/* Store a word of characters whose first is in its low byte. */
static inline void put_word(char *out, uint64_t word) {
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) word = __builtin_bswap64(word);
    memcpy(out, &word, sizeof word);
}

/* The digits of a value below 10^8, one to a byte, the first in the low byte. Each step halves every lane
 * at once, dividing by a multiplication that is exact over the lane's range. */
static inline uint64_t eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

static inline uint64_t whole_power_of_ten(unsigned exponent) {
    static const uint64_t powers[] = {1,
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
                                      1000000000000000000,
                                      10000000000000000000U};
    return powers[exponent];
}

/* Zero has one digit. 1233 / 2^12 is log10(2). */
static inline unsigned count_digits(uint64_t value) {
    unsigned guess = (unsigned)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + ((value | 1) >= whole_power_of_ten(guess));
}

static inline char *put_short(char *out, uint32_t value) {
    uint64_t digits = eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    put_word(out, (digits | ASCII_ZEROS) >> 8 * zeros);
    return out + 8 - zeros;
}

static inline char *put_eight(char *out, uint32_t value) {
    put_word(out, eight_digits(value) | ASCII_ZEROS);
    return out + 8;
}

static inline char *put_unsigned(char *out, uint64_t value) {
    const uint64_t eight = 100000000;
    if (value < eight) return put_short(out, (uint32_t)value);
    uint64_t high = value / eight;
    out = high < eight ? put_short(out, (uint32_t)high)
                       : put_eight(put_short(out, (uint32_t)(high / eight)), (uint32_t)(high % eight));
    return put_eight(out, (uint32_t)(value % eight));
}

static inline char *put_signed(char *out, int64_t value) {
    *out = '-';
    return put_unsigned(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

#endif
