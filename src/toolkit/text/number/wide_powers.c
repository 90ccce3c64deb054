/* Powers of five have the same leading bits as powers of ten, and are shorter. */
#include "toolkit/text/number/wide_powers.h"

#include <pthread.h>
#include <stdbool.h>

/* 5^324 has 753 bits, and 2^895 / 5^292 still has over 200. */
enum { LIMBS = 28, SPARE_LIMBS = 4, LAST_EXACT_POWER = 55 };

wide h5q_wide_powers[GREATEST_WIDE_POWER - LEAST_WIDE_POWER + 1];
atomic_bool h5q_has_wide_powers;

/* Numbers here are LIMBS limbs, the least significant first, and at least 2^128. */
static wide leading_bits(const uint32_t *limbs, bool round_up) {
    const uint32_t *top = limbs + LIMBS - 1;
    while (!*top) top--;
    int shift = __builtin_clz(*top);
    uint64_t words[4];
    for (int i = 0; i < 4; i++) words[i] = ((uint64_t)top[-i] << 32 | top[-i - 1]) << shift >> 32;
    /* No power's low half is all ones, so nothing is carried. */
    return (wide){words[0] << 32 | words[1], (words[2] << 32 | words[3]) + round_up};
}

static void multiply_by_five(uint32_t *limbs) {
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++, carry >>= 32) limbs[i] = (uint32_t)(carry += (uint64_t)limbs[i] * 5);
}

static void divide_by_five(uint32_t *limbs) {
    uint64_t rest = 0;
    for (int i = LIMBS; i--; rest %= 5) limbs[i] = (uint32_t)((rest = rest << 32 | limbs[i]) / 5);
}

static void fill_table(void) {
    uint32_t rising[LIMBS] = {[SPARE_LIMBS] = 1}, falling[LIMBS] = {[LIMBS - 1] = UINT32_C(1) << 31};
    for (int power = 0; power <= GREATEST_WIDE_POWER; power++) {
        h5q_wide_powers[power - LEAST_WIDE_POWER] = leading_bits(rising, power > LAST_EXACT_POWER);
        multiply_by_five(rising);
    }
    for (int power = -1; power >= LEAST_WIDE_POWER; power--) {
        divide_by_five(falling);
        h5q_wide_powers[power - LEAST_WIDE_POWER] = leading_bits(falling, true);
    }
    atomic_store(&h5q_has_wide_powers, true);
}

void h5q_compute_wide_powers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
}
