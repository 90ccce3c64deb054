/* The double nearest to each power of ten. */
#ifndef H5Q_CLI_TEXT_NUMBER_POWERS_OF_TEN_H
#define H5Q_CLI_TEXT_NUMBER_POWERS_OF_TEN_H

enum { LARGEST_POWER_OF_TEN = 300 };

extern const double powers_of_ten[2 * LARGEST_POWER_OF_TEN + 1];

static inline double power_of_ten(int exponent) {
    return powers_of_ten[LARGEST_POWER_OF_TEN + exponent];
}

#endif
