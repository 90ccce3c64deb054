/* Arithmetic on numbers that come from a file. */
#ifndef H5Q_CORE_BASE_CHECKED_H
#define H5Q_CORE_BASE_CHECKED_H

#include <stdbool.h>
#include <stdint.h>

/* These saturate at UINT64_MAX, which no later bounds check lets through. */
static inline uint64_t h5q_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t h5q_mul(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t h5q_product(const uint64_t *factors, unsigned count) {
    uint64_t product = 1;
    for (unsigned i = 0; i < count; i++) product = h5q_mul(product, factors[i]);
    return product;
}

static inline uint64_t h5q_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t h5q_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Negative, zero or positive, as qsort wants. */
static inline int h5q_compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline uint64_t h5q_divide_up(uint64_t a, uint64_t b) {
    return a / b + (a % b != 0);
}

static inline uint64_t h5q_round_up(uint64_t a, uint64_t unit) {
    return h5q_mul(h5q_divide_up(a, unit), unit);
}

/* Rounded down; 0 for 0. */
static inline unsigned h5q_log2(uint64_t x) {
    return 63U - (unsigned)__builtin_clzll(x | 1);
}

static inline bool h5q_is_power_of_two(uint64_t x) {
    return x != 0 && (x & (x - 1)) == 0;
}

/* The number of bytes that hold x. */
static inline unsigned h5q_width_of(uint64_t x) {
    return h5q_log2(x) / 8 + 1;
}

static inline uint64_t h5q_low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
