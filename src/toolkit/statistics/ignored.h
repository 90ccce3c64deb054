/* The values that --ignore leaves out, such as a detector's mark for a dead pixel. */
#ifndef H5Q_TOOLKIT_STATISTICS_IGNORED_H
#define H5Q_TOOLKIT_STATISTICS_IGNORED_H

#include "toolkit/statistics/exact_number.h"

/* The numbers to leave out, as one type would store them. */
typedef struct {
    exact_number *values;
    size_t count;
} ignored_values;

/* The value of an integer or float type that a number in decimal stands for: for a float, the nearest. False
 * if the type has none, so that the number can match nothing. */
bool h5q_number_in_type(const char *spelling, const h5q_type *type, exact_number *out);

/* Take the ignored values out of the batch, and return how many there were. */
size_t h5q_drop_ignored(const ignored_values *ignored, exact_batch *batch);

#endif
