/* Comparing numbers of any two types by their exact values. */
#ifndef H5Q_TOOLKIT_COMPARE_NUMBERS_H
#define H5Q_TOOLKIT_COMPARE_NUMBERS_H

#include "toolkit/job/number_batch.h"

/* At most BATCH values of A, and their counterparts in B. */
typedef struct {
    const uint8_t *at[2];
    size_t stride[2], count;
} element_run;

/* Whether two numbers that are not equal count as different. It is called on any thread. */
typedef bool number_rule(void *context, long double a, long double b);

/* Two numbers count as equal if they are within either distance, or if there is a rule and it says so. */
typedef struct {
    double absolute, relative;
    number_rule *rule;
    void *rule_context;
} tolerance;

/* How far apart the numbers that differ are. */
typedef struct {
    bool is_measured; /* some pair of finite numbers differs */
    long double absolute, relative;
    uint64_t not_finite; /* pairs with a NaN or an infinity, which have no distance */
} distance;

/* Whether two number types give their bits the same meaning, byte order apart. */
bool h5q_same_bit_fields(const h5q_type *a, const h5q_type *b);

/* Set differs[i] for each pair that differs, and take it into `d`. */
void h5q_compare_numbers(const h5q_type *const types[2], const element_run *r, tolerance allowed, distance *d,
                         bool *differs);

void h5q_merge_distances(distance *into, const distance *from);

#endif
