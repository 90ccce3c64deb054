/* Times as the CF conventions store them: a number of some unit since a reference time, in a calendar. */
#ifndef H5Q_TOOLKIT_DECODE_CF_TIMES_H
#define H5Q_TOOLKIT_DECODE_CF_TIMES_H

#include "core/base/error.h"
#include "toolkit/decode/cf/calendar.h"

/* From 1970-01-01T00:00:00 in some calendar. */
typedef struct {
    int64_t seconds;
    int32_t nanoseconds; /* 0 to 999999999 */
} cf_instant;

typedef struct {
    cf_calendar calendar;
    cf_instant reference;
    int64_t unit; /* in nanoseconds */
} cf_clock;

/* Whether units are of the form "UNIT since ...", with a unit of time. */
bool h5q_cf_is_time(const char *units);
/* `calendar` may be NULL. */
bool h5q_cf_parse_clock(const char *units, const char *calendar, cf_clock *clock, h5q_error *err);

/* A fraction of a unit is rounded to a microsecond, unless the unit is that fine itself. Fails for what is
 * not finite, or a hundred million years away. */
bool h5q_cf_instant_of(const cf_clock *clock, long double number, cf_instant *instant, h5q_error *err);

/* The number of the time that h5q_cf_instant_of gives for `number`. */
long double h5q_cf_round_time(const cf_clock *clock, long double number);

/* Room for "-99999999-12-31T23:59:59.999999999" and a NUL. */
enum { CF_TIME_SIZE = 36 };
/* ISO 8601, with a fraction only if there is one. Returns the length, and writes a NUL after it. */
size_t h5q_cf_format_time(cf_calendar calendar, cf_instant instant, char *out);

/* NumPy's datetime64: nanoseconds from 1970 if the clock counts in those, and else microseconds. */
#define CF_NOT_A_TIME INT64_MIN
static inline bool cf_counts_nanoseconds(const cf_clock *clock) {
    return clock->unit == 1;
}
bool h5q_cf_ticks(const cf_clock *clock, cf_instant instant, int64_t *ticks, h5q_error *err);

/* The numbers from the start of the year, month, day, hour or minute that `text` names, up to the start of
 * the next. The two are equal if it names a second. */
bool h5q_cf_parse_period(const cf_clock *clock, const char *text, long double *start, long double *end,
                         h5q_error *err);

#endif
