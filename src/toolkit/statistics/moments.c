#include "toolkit/statistics/moments.h"

#include "core/base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum {
    DIGIT_BITS = 32,
    /* Above the highest shift: 64 bits of mantissa, 64 for the count of values, and a sign. */
    SPARE_DIGITS = 6,
    /* A value adds under 2^34 to any digit. */
    MOST_UNCARRIED = 1 << 24,
    /* The squares of this many narrow mantissas fit one word, with room for a batch more. */
    NARROW_BITS = 24,
    MOST_PENDING = 1 << 15
};

static long_sum new_sum(size_t digits, h5q_error *err) {
    return (long_sum){h5q_alloc_zeroed(digits, sizeof(int64_t), err), digits};
}

bool h5q_new_moments(moments *m, number_scale scale, h5q_error *err) {
    size_t digits = scale.most_shift / DIGIT_BITS + SPARE_DIGITS;
    *m = (moments){.values = new_sum(digits, err), .squares = new_sum(2 * digits, err)};
    if (scale.mantissa_bits <= NARROW_BITS) {
        m->shifts = scale.most_shift + 1;
        m->by_shift = h5q_alloc_zeroed(m->shifts, sizeof *m->by_shift, err);
    }
    return h5q_ok(err);
}

void h5q_free_moments(moments *m) {
    free(m->values.digits);
    free(m->squares.digits);
    free(m->by_shift);
}

/* Add sign * value * 2^shift. */
static inline void add(long_sum sum, int64_t sign, uint64_t value, size_t shift) {
    int64_t *digit = sum.digits + shift / DIGIT_BITS;
    uint64_t upper = value >> (DIGIT_BITS - shift % DIGIT_BITS);
    digit[0] += sign * (uint32_t)(value << shift % DIGIT_BITS);
    digit[1] += sign * (uint32_t)upper;
    digit[2] += sign * (int64_t)(upper >> DIGIT_BITS);
}

/* Bring every digit into range but the last, which keeps the sign. */
static void carry(long_sum sum) {
    for (size_t i = 0; i + 1 < sum.count; i++) {
        sum.digits[i + 1] += sum.digits[i] >> DIGIT_BITS;
        sum.digits[i] = (uint32_t)sum.digits[i];
    }
}

static void carry_both(moments *m) {
    carry(m->values);
    carry(m->squares);
    m->uncarried = 0;
}

/* Add each value 2^doublings times. */
static inline void add_doubled(moments *m, const exact_number *values, size_t count, size_t doublings) {
    long_sum sum = m->values, squares = m->squares;
    for (const exact_number *v = values; v < values + count; v++) {
        uint64_t low = (uint32_t)v->mantissa, high = v->mantissa >> DIGIT_BITS;
        size_t square_shift = 2 * (size_t)v->shift + doublings;
        add(sum, 1 - 2 * v->negative, v->mantissa, v->shift + doublings);
        add(squares, 1, low * low, square_shift);
        if (!high) continue;
        add(squares, 1, low * high, square_shift + DIGIT_BITS + 1);
        add(squares, 1, high * high, square_shift + DIGIT_BITS + DIGIT_BITS);
    }
    m->uncarried += count;
    if (m->uncarried > MOST_UNCARRIED) carry_both(m);
}

static void add_pending(moments *m) {
    for (size_t shift = 0; m->pending && shift < m->shifts; shift++) {
        short_sums sums = m->by_shift[shift];
        add(m->values, sums.values < 0 ? -1 : 1, (uint64_t)llabs(sums.values), shift);
        add(m->squares, 1, sums.squares, 2 * shift);
        m->by_shift[shift] = (short_sums){0};
    }
    m->pending = 0;
    carry_both(m);
}

static void add_narrow(moments *m, const exact_number *values, size_t count) {
    assert(count <= BATCH);
    short_sums *by_shift = m->by_shift;
    for (const exact_number *v = values; v < values + count; v++) {
        uint64_t mantissa = v->mantissa;
        by_shift[v->shift].values += (1 - 2 * v->negative) * (int64_t)mantissa;
        by_shift[v->shift].squares += mantissa * mantissa;
    }
    m->pending += count;
    if (m->pending > MOST_PENDING) add_pending(m);
}

void h5q_add_to_moments(moments *m, const exact_number *values, size_t count, uint64_t repeats) {
    if (m->by_shift && repeats == 1) {
        add_narrow(m, values, count);
        return;
    }
    for (size_t bit = 0; repeats; bit++, repeats >>= 1)
        if (repeats & 1) add_doubled(m, values, count, bit);
}

void h5q_merge_moments(moments *into, moments *from) {
    add_pending(from);
    for (size_t i = 0; i < into->values.count; i++) into->values.digits[i] += from->values.digits[i];
    for (size_t i = 0; i < into->squares.count; i++) into->squares.digits[i] += from->squares.digits[i];
    carry_both(into);
}

/* Make a carried sum its own magnitude. True if it was negative. */
static bool remove_sign(long_sum sum) {
    if (sum.digits[sum.count - 1] >= 0) return false;
    for (size_t i = 0; i < sum.count; i++) sum.digits[i] = -sum.digits[i];
    carry(sum);
    return true;
}

static void add_product(long_sum sum, int64_t sign, long_sum a, long_sum b) {
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; a.digits[i] && j < b.count; j++)
            add(sum, sign, (uint64_t)a.digits[i] * (uint64_t)b.digits[j], (i + j) * DIGIT_BITS);
}

/* The sum is about the result times 2^exponent. The two stay apart, as a square can be out of any range. */
static long double leading_digits(long_sum sum, int *exponent) {
    size_t next = sum.count;
    while (next && !sum.digits[next - 1]) next--;
    long double value = 0;
    for (int taken = 0; next && taken < 4; taken++) value = value * 0x1p32L + (long double)sum.digits[--next];
    *exponent = (int)next * DIGIT_BITS;
    return value;
}

bool h5q_resolve_moments(moments *m, uint64_t count, number_scale scale, long double *mean,
                         long double *deviation, h5q_error *err) {
    add_pending(m);
    int exponent, sign = remove_sign(m->values) ? -1 : 1;
    long double sum = sign * leading_digits(m->values, &exponent);
    *mean = ldexpl(sum / (long double)count, exponent + scale.unit);

    /* count^2 * variance = count * (sum of squares) - sum^2 */
    int64_t count_digits[] = {(uint32_t)count, (int64_t)(count >> DIGIT_BITS)};
    long_sum spread = new_sum(m->squares.count + SPARE_DIGITS, err);
    if (!spread.digits) return false;
    add_product(spread, 1, m->squares, (long_sum){count_digits, 2});
    add_product(spread, -1, m->values, m->values);
    carry(spread);
    long double root = sqrtl(leading_digits(spread, &exponent));
    *deviation = ldexpl(root / (long double)count, exponent / 2 + scale.unit);
    free(spread.digits);
    return true;
}
