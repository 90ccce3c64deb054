#include "cli/picture/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The bound must fill the text up to `end`. */
static bool parse_bound(const char *start, const char *end, range_bound *bound) {
    *bound = (range_bound){DEFAULT_BOUND, 0};
    if (start == end) return true;
    char *after;
    long double number = strtod(start, &after);
    /* A large integer keeps the digits that a double lacks. */
    if (fabsl(number) >= 0x1p53L && fabsl(number) <= 0x1p64L) number = strtold(start, &after);
    if (after == start || !isfinite(number)) return false;
    bool is_percentile = *after == '%';
    *bound = (range_bound){is_percentile ? PERCENTILE_BOUND : VALUE_BOUND, number};
    return after + is_percentile == end && (!is_percentile || (number >= 0 && number <= 100));
}

bool set_range(void *settings, const option *o, const char *value) {
    picture_settings *s = (void *)((char *)settings + o->field);
    const char *comma = strchr(value, ',');
    if (!comma || !parse_bound(value, comma, &s->low) ||
        !parse_bound(comma + 1, strchr(comma, '\0'), &s->high))
        return reject_value(o, value, "LOW,HIGH, each a number or a percentile from 0% to 100%");
    if (s->low.kind != DEFAULT_BOUND && s->low.kind == s->high.kind && s->low.number >= s->high.number)
        return reject_value(o, value, "a LOW that is less than HIGH");
    return true;
}

bool looks_at_values(const picture_settings *s) {
    return s->low.kind != DEFAULT_BOUND || s->high.kind != DEFAULT_BOUND || s->is_log || s->ignored.count;
}
