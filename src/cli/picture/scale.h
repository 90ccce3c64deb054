/* The range of values that a picture spreads over its colours or its height. */
#ifndef H5Q_CLI_PICTURE_SCALE_H
#define H5Q_CLI_PICTURE_SCALE_H

#include "cli/picture/settings.h"
#include "core/base/error.h"

#include <math.h>

/* If it is logarithmic, both ends are positive. */
typedef struct {
    double low, high;
    bool is_log;
} value_scale;

/* Whether a value has a place on a scale, and so counts towards its range. */
static inline bool is_on_scale(double value, bool is_log) {
    return isfinite(value) && (!is_log || value > 0);
}

/* From 0 at the low end to 1 at the high one. A value beyond an end is at it. `value` is not NaN. */
double share_of(const value_scale *scale, double value);
double value_at_share(const value_scale *scale, double share);

/* Those values of a picture that are on its scale, or a sample of them. */
typedef struct {
    double *values;
    size_t count;
} value_list;

void sort_values(value_list *list);
/* As numpy.percentile, of a sorted list that is not empty. */
double percentile_of(value_list sorted, double percent);

/* Move the ends of a default scale to where --range asks. `sorted` is needed only for percentiles. Both
 * count from `origin`, as the numbers of a number_source do. */
bool apply_range(const picture_settings *s, value_list sorted, long double origin, value_scale *scale,
                 h5q_error *error);

#endif
