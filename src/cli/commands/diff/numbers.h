/* Comparing numbers of any two types by their exact values. */
#ifndef H5Q_CLI_COMMANDS_DIFF_NUMBERS_H
#define H5Q_CLI_COMMANDS_DIFF_NUMBERS_H

#include "toolkit/job/number_batch.h"

/* The same values of both sides, A's and B's: at most BATCH. */
typedef struct {
    const uint8_t *at[2];
    size_t stride[2], count;
} run;

/* Two numbers are equal if they are within either. */
typedef struct {
    double absolute, relative;
} tolerance;

/* How far apart the numbers that differ are. */
typedef struct {
    bool is_measured; /* some pair of finite numbers differs */
    long double absolute, relative;
    uint64_t not_finite; /* pairs with a NaN or an infinity, which have no distance */
} distance;

/* Whether two number types give their bits the same meaning, byte order apart. */
bool same_bit_fields(const h5q_type *a, const h5q_type *b);

/* Set differs[i] for each pair that differs, and take it into `d`. */
void compare_numbers(const h5q_type *const types[2], const run *r, tolerance allowed, distance *d,
                     bool *differs);

void merge_distances(distance *into, const distance *from);

#endif
