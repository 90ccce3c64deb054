/* The elements of a slab as the numbers of a picture. */
#ifndef H5Q_CLI_PICTURE_NUMBERS_H
#define H5Q_CLI_PICTURE_NUMBERS_H

#include "core/base/memory.h"
#include "toolkit/decode/view_scan.h"

typedef struct {
    h5q_member value; /* the number in each element */
    size_t element_size;
    h5q_vector ignored; /* of double */
} number_source;

/* `ignored` is as add_ignored fills it. For floats, each means the nearest value of their type. */
number_source start_numbers(h5q_member value, size_t element_size, const h5q_vector *ignored);
void ignore_number(number_source *source, double number);
void end_numbers(number_source *source);

/* `count` numbers from a view's slab, with NaN for those that are missing, lost or ignored. */
void load_numbers(const number_source *source, const h5q_slab *slab, size_t first, size_t count, double *out);

#endif
