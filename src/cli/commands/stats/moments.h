/* The mean and standard deviation, from exact sums of the values and of their squares. Nothing is rounded
 * until the end, so neither cancellation, overflow nor the order of the values can change the result. */
#ifndef H5Q_CLI_COMMANDS_STATS_MOMENTS_H
#define H5Q_CLI_COMMANDS_STATS_MOMENTS_H

#include "cli/commands/stats/binary.h"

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

moments new_moments(binary_scale scale);
void free_moments(moments *m);

/* Add each value `repeats` times. */
void add_to_moments(moments *m, const binary *values, size_t count, uint64_t repeats);
void merge_moments(moments *into, moments *from);

/* Of the `count` values that were added, which must be some. The deviation is the population's. */
void resolve_moments(moments *m, uint64_t count, binary_scale scale, long double *mean,
                     long double *deviation);

#endif
