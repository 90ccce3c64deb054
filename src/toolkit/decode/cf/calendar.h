/* The calendars of the CF conventions (section 4.4): between a date and its number of days from 1970-01-01.
 */
#ifndef H5Q_TOOLKIT_DECODE_CF_CALENDAR_H
#define H5Q_TOOLKIT_DECODE_CF_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CALENDAR_STANDARD, /* Julian up to 1582-10-04, and Gregorian from the next day, 1582-10-15 */
    CALENDAR_PROLEPTIC_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_365_DAY,
    CALENDAR_366_DAY,
    CALENDAR_360_DAY
} cf_calendar;

/* The standard and the Julian calendar have no year 0: the year before 1 is -1. */
typedef struct {
    int64_t year;
    int month, day; /* from 1 */
} cf_date;

/* Any of a calendar's names, in either case. */
bool h5q_cf_calendar_named(const char *name, cf_calendar *calendar);
const char *h5q_cf_calendar_name(cf_calendar calendar);

/* Whether its dates of today are the world's. */
static inline bool cf_is_real_calendar(cf_calendar calendar) {
    return calendar == CALENDAR_STANDARD || calendar == CALENDAR_PROLEPTIC_GREGORIAN;
}

/* False if the calendar has no such date. */
bool h5q_cf_days_of(cf_calendar calendar, cf_date date, int64_t *days);
cf_date h5q_cf_date_of(cf_calendar calendar, int64_t days);

static inline int64_t divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

#endif
