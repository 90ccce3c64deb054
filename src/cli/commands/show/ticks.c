#include "cli/commands/show/ticks.h"

#include <float.h>
#include <math.h>

enum {
    USUAL_DIGITS = 4,
    LONE_DIGITS = 7,
    DIGITS_OF_64_BITS = 20,
    SECONDS_IN_MINUTE = 60,
    SECONDS_IN_DAY = 86400,
    MANY = 30
};

/* Numbers below these have no exponent. A lone one may be a mark, which --ignore needs in full. */
static const double largest_plain_tick = 1e7, largest_plain_alone = 0x1p64;

static void drop_ending(h5q_textbuf *out, const char *ending) {
    size_t length = strlen(ending);
    if (memcmp(out->data + out->size - length, ending, length) == 0) out->size -= length;
}

/* A long axis loses the fraction of a second, and a longer one the time of day. */
static bool append_time(h5q_textbuf *out, long double value, double span, const cf_clock *clock) {
    h5q_error ignored;
    cf_instant instant;
    if (!h5q_cf_instant_of(clock, value, &instant, h5q_clear(&ignored))) return false;
    double seconds = span * (double)clock->unit / 1e9;
    if (seconds >= MANY) instant.nanoseconds = 0;
    char time[CF_TIME_SIZE];
    h5q_cf_format_time(clock->calendar, instant, time);
    if (seconds >= MANY * SECONDS_IN_DAY) {
        h5q_text_append(out, time, strcspn(time, "T"));
        return true;
    }
    h5q_text_add(out, time);
    drop_ending(out, ":00");
    drop_ending(out, "T00:00");
    return true;
}

void append_tick(h5q_textbuf *out, long double value, double span, const cf_clock *clock) {
    if (clock && append_time(out, value, span, clock)) return;
    double size = (double)fabsl(value);
    /* Only an integer of 64 bits has more digits than a double. */
    int most_digits = size >= 0x1p53 && size <= 0x1p64 ? DIGITS_OF_64_BITS : DBL_DIG;
    int digits = span > 0 ? USUAL_DIGITS : LONE_DIGITS;
    if (span > 0 && size > span && isfinite(size))
        digits += (int)fmin(log10(size / span), most_digits - digits);
    bool is_whole_enough =
        size >= pow(10, digits - 1) && size <= (span > 0 ? largest_plain_tick : largest_plain_alone);
    if (is_whole_enough)
        h5q_text_printf(out, "%.0Lf", value);
    else
        h5q_text_printf(out, "%.*Lg", digits, value == 0 ? 0 : value);
}
