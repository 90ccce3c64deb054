/* The default range of a plot, which leaves out the values that would flatten all others. */
#ifndef H5Q_CLI_COMMANDS_SHOW_OUTLIERS_H
#define H5Q_CLI_COMMANDS_SHOW_OUTLIERS_H

#include "cli/picture/scale.h"

typedef struct {
    double tail;        /* the share of the values at each end that is not the bulk */
    double reach;       /* how far beyond the bulk a value is still no outlier, in spans of the bulk */
    bool is_for_counts; /* among which a gap may have any mark, such as 0 or -1 */
} outlier_rule;

/* From the least to the greatest value that is no outlier. If no value is on the scale, `low` is the greater.
 */
value_scale scale_without_outliers(value_list values, bool is_log, outlier_rule rule);

/* A sorted copy of the values that are on a scale. Release its values with free(). */
value_list sorted_on_scale(value_list values, bool is_log);

#endif
