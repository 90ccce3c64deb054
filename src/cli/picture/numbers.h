/* The elements of a slab as the numbers of a picture. */
#ifndef H5Q_CLI_PICTURE_NUMBERS_H
#define H5Q_CLI_PICTURE_NUMBERS_H

#include "cli/report/report.h"
#include "core/base/memory.h"
#include "toolkit/decode/view_scan.h"

typedef struct {
    h5q_member value; /* the number in each element */
    size_t element_size;
    h5q_vector ignored; /* of long double */
    long double origin; /* is subtracted from every number; see choose_origin */
} number_source;

/* `ignored` is as add_ignored fills it. For floats, each means the nearest value of their type. One that the
 * type cannot hold costs a warning about `path`. */
number_source start_numbers(h5q_member value, size_t element_size, const h5q_vector *ignored,
                            const reporter *r, const char *path);
void ignore_number(number_source *source, long double number);
void end_numbers(number_source *source);

/* A double cannot tell large integers apart that lie close together, such as nanoseconds since 1970. Given
 * the extremes that a pass has found, this returns true if it has set an `origin`, and the pass must be
 * repeated. */
bool choose_origin(number_source *source, double least, double most);

/* `count` numbers from a view's slab, with NaN for those that are missing, lost or ignored. */
void load_numbers(const number_source *source, const h5q_slab *slab, size_t first, size_t count, double *out);

#endif
