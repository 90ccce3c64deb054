/* The leading 128 bits of each power of ten that a double's digits can need, rounded up. */
#ifndef H5Q_TEXT_WIDE_POWERS_H
#define H5Q_TEXT_WIDE_POWERS_H

#include <stdint.h>

enum { LEAST_WIDE_POWER = -292, GREATEST_WIDE_POWER = 324 };

typedef struct {
    uint64_t high, low;
} wide;

/* The table, from LEAST_WIDE_POWER on. The first call computes it. */
const wide *wide_powers(void);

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
