/* The mean and standard deviation, from exact sums of the values and of their squares. Nothing is rounded
 * until the end, so neither cancellation, overflow nor the order of the values can change the result. */
#ifndef H5Q_TOOLKIT_STATISTICS_MOMENTS_H
#define H5Q_TOOLKIT_STATISTICS_MOMENTS_H

#include "toolkit/statistics/exact_number.h"

/* A long integer in base 2^32, lowest digit first. Digits have room to put off their carries. */
typedef struct {
    int64_t *digits;
    size_t count;
} long_sum;

typedef struct {
    int64_t values;
    uint64_t squares;
} short_sums;

typedef struct {
    long_sum values, squares;
    size_t uncarried; /* values added since the last carry */

    /* Narrow mantissas are first summed in single words, apart for each shift. NULL for a wider type. */
    short_sums *by_shift;
    size_t shifts, pending; /* the length of that array, and the values that are in it */
} moments;

/* It fails only if memory runs out. Free `m` in any case. */
bool h5q_new_moments(moments *m, number_scale scale, h5q_error *err);
void h5q_free_moments(moments *m);

/* Add each value `repeats` times. */
void h5q_add_to_moments(moments *m, const exact_number *values, size_t count, uint64_t repeats);
void h5q_merge_moments(moments *into, moments *from);

/* `count` is the number of values that were added, and is not 0. The deviation is the population's. */
bool h5q_resolve_moments(moments *m, uint64_t count, number_scale scale, long double *mean,
                         long double *deviation, h5q_error *err);

#endif
