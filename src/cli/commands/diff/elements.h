/* Comparing elements of two arrays as their pairing says. */
#ifndef H5Q_CLI_COMMANDS_DIFF_ELEMENTS_H
#define H5Q_CLI_COMMANDS_DIFF_ELEMENTS_H

#include "cli/commands/diff/numbers.h"
#include "cli/commands/diff/pairing.h"

/* One side's value where two elements differ. */
typedef struct {
    const h5q_type *number; /* the type of `bytes`; NULL if they are text */
    h5q_textbuf bytes;
} sample;

/* A part in which two elements differ. */
typedef struct {
    uint64_t ordinal;
    h5q_textbuf within; /* such as ".position[2]"; empty for a plain element */
    sample samples[2];
} place;

/* One thread's means to compare. */
typedef struct {
    const h5q_object *arrays[2];
    h5q_heap *heaps[2];
    tolerance tolerance;
    distance distance;      /* grows with each call */
    h5q_error faults[2];    /* set when a side's value is unreadable, which then is not found to differ */
    h5q_textbuf targets[2]; /* scratch */
    place *place;           /* while locating */
    long double sought;     /* while locating: if not 0, only numbers this far apart count */
} comparer;

/* Whether a pair of elements is within the limit on nested values. If not, that is a fault. */
bool check_element_sizes(comparer *c, const pairing *p, const run *r);

/* Set differs[i] for each pair of elements that differs. */
void compare_elements(comparer *c, const pairing *p, run r, bool *differs);

/* Fill in the first part in which the one pair in `r` differs; or, if `gap` is not 0, the first numbers that
 * are exactly that far apart. False if there is none. */
bool locate_difference(comparer *c, const pairing *p, run r, long double gap, place *found);
void free_place(place *p);

#endif
