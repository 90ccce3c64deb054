#include "cli/commands/show/outliers.h"

#include "cli/text/memory.h"

#include <stdlib.h>

enum {
    FEWEST_TO_JUDGE = 20, /* among fewer values, none counts as an outlier */
    COMMON_SHARE = 50,    /* an extreme is common if one value in so many has it */
    SMALLEST_MARK = 999,  /* but for counts, a common value that is nearer to zero is never a mark */
    COMMON_REACH = 10     /* a common value within this many spans of the bulk is never a mark either */
};

static double distance(double low, double high, bool is_log) {
    return is_log ? log(high) - log(low) : high - low;
}

/* Whether a common extreme that lies so many spans from the bulk is data rather than the mark of a gap. */
static bool is_data(double extreme, double spans, outlier_rule rule) {
    return spans <= COMMON_REACH || (!rule.is_for_counts && fabs(extreme) < SMALLEST_MARK);
}

/* A mark such as -999 or 2^32-1 may fill any share of a frame, so no percentile would be past it. The bulk is
 * therefore taken from what lies strictly between the least and the greatest value. */
static value_scale scale_of_sorted(value_list sorted, bool is_log, outlier_rule rule) {
    if (!sorted.count) return (value_scale){INFINITY, -INFINITY, is_log};
    const double *values = sorted.values;
    size_t end = sorted.count - 1, low = 0, high = end;
    value_scale whole = {values[0], values[end], is_log};
    while (low < high && values[low] == whole.low) low++;
    while (low < high && values[high] == whole.high) high--;
    if (sorted.count < FEWEST_TO_JUDGE || values[low] == values[high]) return whole;
    bool is_least_common = low > 1 && low * COMMON_SHARE >= sorted.count;
    bool is_greatest_common = end - high > 1 && (end - high) * COMMON_SHARE >= sorted.count;

    size_t tail = (size_t)((double)(high - low) * rule.tail);
    if (values[low + tail] < values[high - tail]) {
        low += tail;
        high -= tail;
    }
    double bulk_low = values[low], bulk_high = values[high], span = distance(bulk_low, bulk_high, is_log);
    while (low > 0 && distance(values[low - 1], bulk_low, is_log) <= rule.reach * span) low--;
    while (high < end && distance(bulk_high, values[high + 1], is_log) <= rule.reach * span) high++;
    if (is_least_common && is_data(whole.low, distance(whole.low, bulk_low, is_log) / span, rule)) low = 0;
    if (is_greatest_common && is_data(whole.high, distance(bulk_high, whole.high, is_log) / span, rule))
        high = end;
    return (value_scale){values[low], values[high], is_log};
}

value_list sorted_on_scale(value_list values, bool is_log) {
    value_list sorted = {must_allocate(values.count + 1, sizeof(double)), 0};
    for (size_t i = 0; i < values.count; i++)
        if (is_on_scale(values.values[i], is_log)) sorted.values[sorted.count++] = values.values[i];
    sort_values(&sorted);
    return sorted;
}

value_scale scale_without_outliers(value_list values, bool is_log, outlier_rule rule) {
    value_list sorted = sorted_on_scale(values, is_log);
    value_scale scale = scale_of_sorted(sorted, is_log, rule);
    free(sorted.values);
    return scale;
}
