/* What the spellings of floats share about exponents. */
#ifndef H5Q_CLI_TEXT_NUMBER_EXPONENTS_H
#define H5Q_CLI_TEXT_NUMBER_EXPONENTS_H

#include <stdint.h>

/* The exponent of the first decimal digit of 2^power. 78913 / 2^18 is log10(2), and the bias keeps the
 * shifted number positive. */
static inline int decimal_exponent_of_power(int power) {
    return (int)(((int64_t)power * 78913 + (INT64_C(5000) << 18)) >> 18) - 5000;
}

/* The exponent of the first binary digit of 10^power. 1741647 / 2^19 is log2(10). */
static inline int binary_exponent_of_power(int power) {
    return (int)(((int64_t)power * 1741647 + (INT64_C(2048) << 19)) >> 19) - 2048;
}

/* Such as "e+05", for an exponent of at most three digits. */
static inline char *put_exponent(char *out, char letter, int exponent) {
    unsigned magnitude = (unsigned)(exponent < 0 ? -exponent : exponent), long_form = magnitude >= 100;
    out[0] = letter;
    out[1] = exponent < 0 ? '-' : '+';
    out[2] = (char)('0' + magnitude / 100);
    out += 2 + long_form;
    out[0] = (char)('0' + magnitude / 10 % 10);
    out[1] = (char)('0' + magnitude % 10);
    return out + 2;
}

#endif
