/* Comparing elements of two arrays as their pairing says. */
#ifndef H5Q_TOOLKIT_COMPARE_ELEMENTS_H
#define H5Q_TOOLKIT_COMPARE_ELEMENTS_H

#include "h5quill_toolkit.h"
#include "toolkit/compare/numbers.h"
#include "toolkit/compare/pairing.h"

/* A part in which two elements differ, with each side's value as it is stored. */
typedef struct {
    uint64_t ordinal;
    h5q_textbuf within;         /* such as ".position[2]"; empty for a plain element */
    const h5q_type *numbers[2]; /* the type of a value; NULL if it is text */
    h5q_textbuf values[2];
} raw_mismatch;

/* What one thread needs to compare elements. */
typedef struct {
    const h5q_object *arrays[2];
    h5q_heap *heaps[2];
    tolerance tolerance;
    distance distance;      /* grows with each call */
    h5q_error faults[2];    /* set when a side's value is unreadable; it does not count as different */
    h5q_textbuf targets[2]; /* scratch for the targets of references */

    /* Set only within h5q_locate_difference. */
    raw_mismatch *mismatch;
    long double sought_gap; /* if not 0, only numbers this far apart count */
} element_comparer;

/* Whether a pair of elements is within the limit on nested values. If not, that is a fault. */
bool h5q_check_element_pair(element_comparer *c, const pairing *p, const element_run *r);

/* Set differs[i] for each pair of elements that differs. */
void h5q_compare_elements(element_comparer *c, const pairing *p, element_run r, bool *differs);

/* Fill in the first part in which the one pair in `r` differs; or, if `gap` is not 0, the first numbers that
 * are exactly that far apart. False if there is none. */
bool h5q_locate_difference(element_comparer *c, const pairing *p, element_run r, long double gap,
                           raw_mismatch *found);

/* The mismatch for the library's user, but for its index. This turns the numbers of `raw` into text, which
 * the result points to. `err` is set if memory ran out at any time since it was located. */
h5q_mismatch h5q_spell_mismatch(raw_mismatch *raw, h5q_error *err);
void h5q_free_raw_mismatch(raw_mismatch *p);

#endif
