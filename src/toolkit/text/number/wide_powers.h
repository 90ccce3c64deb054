/* The leading 128 bits of each power of ten that a double's digits can need, rounded up. */
#ifndef H5Q_TOOLKIT_TEXT_NUMBER_WIDE_POWERS_H
#define H5Q_TOOLKIT_TEXT_NUMBER_WIDE_POWERS_H

#include <stdatomic.h>
#include <stdint.h>

enum { LEAST_WIDE_POWER = -292, GREATEST_WIDE_POWER = 324 };

typedef struct {
    uint64_t high, low;
} wide;

extern wide h5q_wide_powers[GREATEST_WIDE_POWER - LEAST_WIDE_POWER + 1];
extern atomic_bool h5q_has_wide_powers;
void h5q_compute_wide_powers(void) __attribute__((cold));

/* The first call computes the table. */
static inline wide wide_power(int exponent) {
    if (!atomic_load(&h5q_has_wide_powers)) h5q_compute_wide_powers();
    return h5q_wide_powers[exponent - LEAST_WIDE_POWER];
}

static inline wide multiply_wide(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (wide){(uint64_t)(product >> 64), (uint64_t)product};
#else
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t cross = (a >> 32) * b_low + (a_low * b_low >> 32), other = a_low * (b >> 32) + (uint32_t)cross;
    return (wide){(a >> 32) * (b >> 32) + (cross >> 32) + (other >> 32), a * b};
#endif
}

#endif
