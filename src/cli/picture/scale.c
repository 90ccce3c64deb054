#include "cli/picture/scale.h"

#include <assert.h>
#include <stdlib.h>

double share_of(const value_scale *scale, double value) {
    double low = scale->low, high = scale->high;
    if (value < low) return 0;
    if (value > high) return 1;
    double share;
    if (scale->is_log)
        share = (log(value) - log(low)) / (log(high) - log(low));
    else if (isinf(high - low))
        share = (value / 2 - low / 2) / (high / 2 - low / 2);
    else
        share = (value - low) / (high - low);
    return isnan(share) ? 0.5 : share; /* the ends are equal */
}

/* The ends are exact, and their difference cannot overflow. */
static double between(double low, double high, double share) {
    return low == high ? low : low * (1 - share) + high * share;
}

double value_at_share(const value_scale *scale, double share) {
    if (!scale->is_log || share == 0 || share == 1) return between(scale->low, scale->high, share);
    return exp(between(log(scale->low), log(scale->high), share));
}

static int compare_values(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void sort_values(value_list *list) {
    if (list->count) qsort(list->values, list->count, sizeof *list->values, compare_values);
}

double percentile_of(value_list sorted, double percent) {
    assert(sorted.count && percent >= 0 && percent <= 100);
    double place = percent / 100 * (double)(sorted.count - 1);
    size_t below = (size_t)place;
    if (below + 1 == sorted.count) return sorted.values[below];
    return between(sorted.values[below], sorted.values[below + 1], place - (double)below);
}

static void apply_bound(range_bound bound, value_list sorted, long double origin, double *end) {
    if (bound.kind == VALUE_BOUND) *end = (double)(bound.number - origin);
    if (bound.kind == PERCENTILE_BOUND && sorted.count) *end = percentile_of(sorted, (double)bound.number);
}

bool apply_range(const picture_settings *s, value_list sorted, long double origin, value_scale *scale,
                 h5q_error *error) {
    h5q_clear(error);
    bool has_values = scale->low <= scale->high;
    apply_bound(s->low, sorted, origin, &scale->low);
    apply_bound(s->high, sorted, origin, &scale->high);
    if (!has_values && !(isfinite(scale->low) && isfinite(scale->high))) return true;
    if (scale->is_log && (scale->low <= 0 || scale->high <= 0))
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS, "with --log, --range expects positive values");
    if (scale->low > scale->high)
        return h5q_fail(error, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "--range leaves a scale from %Lg down to %Lg; give a value for each end",
                        origin + scale->low, origin + scale->high);
    return true;
}
