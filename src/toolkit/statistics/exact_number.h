/* Finite numbers of every type in one exact form, so that all statistics are integer arithmetic. */
#ifndef H5Q_TOOLKIT_STATISTICS_EXACT_NUMBER_H
#define H5Q_TOOLKIT_STATISTICS_EXACT_NUMBER_H

#include "toolkit/job/number_batch.h"

/* mantissa * 2^shift, in units of its type's number_scale. Of two magnitudes of one type, that with the
 * larger shift is larger. Zero is never negative. */
typedef struct {
    uint64_t mantissa;
    unsigned shift;
    bool negative;
} exact_number;

typedef struct {
    int unit; /* the exponent of 2 that a mantissa of 1 stands for at shift 0 */
    unsigned most_shift;
    unsigned mantissa_bits; /* at most */
} number_scale;

number_scale h5q_scale_of(const h5q_type *type);

typedef struct {
    size_t finite, nans; /* the others are infinite */
    exact_number values[BATCH];
    bool is_left_out[BATCH]; /* for each number that was loaded, whether `values` lacks it */
} exact_batch;

/* `native` is as from batch_native. */
void h5q_split_numbers(const number_batch *in, h5q_native native, size_t count, exact_batch *out);
void h5q_load_exact(const h5q_type *type, const uint8_t *values, size_t stride, size_t count,
                    exact_batch *out);

/* Which of the numbers that were loaded is at this index of `values`. */
size_t h5q_loaded_index(const exact_batch *batch, size_t index);

long double h5q_value_of(exact_number b, number_scale scale);

static inline bool is_same_number(exact_number a, exact_number b) {
    return ((a.mantissa ^ b.mantissa) | (a.shift ^ b.shift) | (uint64_t)(a.negative ^ b.negative)) == 0;
}

/* Without a branch, because the signs of real data cannot be predicted. */
static inline bool is_below(exact_number a, exact_number b) {
    uint64_t flip_a = -(uint64_t)a.negative, flip_b = -(uint64_t)b.negative;
    int64_t rank_a = (int64_t)(a.shift ^ flip_a), rank_b = (int64_t)(b.shift ^ flip_b);
    return rank_a < rank_b + ((a.mantissa ^ flip_a) < (b.mantissa ^ flip_b));
}

#endif
