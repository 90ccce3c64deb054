/* Years are counted from March here, so that a leap day is the last of its year. Day 0 is 0000-03-01. */
#include "toolkit/decode/cf/calendar.h"

#include <stddef.h>
#include <strings.h>

enum {
    DAYS_IN_4_YEARS = 4 * 365 + 1,
    DAYS_IN_400_YEARS = 400 * 365 + 97,
    DAYS_IN_5_MONTHS = 153, /* March to July, and again August to December */
    MARCH = 3,
    /* The Julian 1582-10-04 was followed by the Gregorian 1582-10-15, this many days from 1970-01-01. */
    FIRST_GREGORIAN_DAY = -141427,
    JULIAN_LAG_IN_1970 = 13
};

static const struct {
    const char *name;
    cf_calendar calendar;
} names[] = {
    {"standard", CALENDAR_STANDARD},
    {"gregorian", CALENDAR_STANDARD},
    {"proleptic_gregorian", CALENDAR_PROLEPTIC_GREGORIAN},
    {"julian", CALENDAR_JULIAN},
    {"noleap", CALENDAR_365_DAY},
    {"365_day", CALENDAR_365_DAY},
    {"all_leap", CALENDAR_366_DAY},
    {"366_day", CALENDAR_366_DAY},
    {"360_day", CALENDAR_360_DAY},
};

bool h5q_cf_calendar_named(const char *name, cf_calendar *calendar) {
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(name, names[i].name) != 0) continue;
        *calendar = names[i].calendar;
        return true;
    }
    return false;
}

const char *h5q_cf_calendar_name(cf_calendar calendar) {
    size_t i = 0;
    while (names[i].calendar != calendar) i++;
    return names[i].name;
}

/* ---- The calendars that have one rule for all years, and a year 0 ---- */

static int64_t days_before_year(cf_calendar rule, int64_t year) {
    switch (rule) {
    case CALENDAR_360_DAY: return 360 * year;
    case CALENDAR_365_DAY: return 365 * year;
    case CALENDAR_366_DAY: return 366 * year;
    case CALENDAR_JULIAN: return 365 * year + divide_down(year, 4);
    default: return 365 * year + divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
    }
}

static int64_t year_of_day(cf_calendar rule, int64_t day) {
    switch (rule) {
    case CALENDAR_360_DAY: return divide_down(day, 360);
    case CALENDAR_365_DAY: return divide_down(day, 365);
    case CALENDAR_366_DAY: return divide_down(day, 366);
    case CALENDAR_JULIAN: return divide_down(4 * day + 3, DAYS_IN_4_YEARS);
    default: break;
    }
    /* Years start less than two days from where years of the mean length would. */
    int64_t year = divide_down(400 * (day + 2), DAYS_IN_400_YEARS);
    return year - (day < days_before_year(rule, year));
}

/* `month` counts from March, which is 0. */
static int days_before_month(cf_calendar rule, int month) {
    return rule == CALENDAR_360_DAY ? 30 * month : (DAYS_IN_5_MONTHS * month + 2) / 5;
}

static int64_t day_number(cf_calendar rule, cf_date date) {
    int64_t year = date.year - (date.month < MARCH);
    return days_before_year(rule, year) + days_before_month(rule, (date.month + 12 - MARCH) % 12) + date.day -
           1;
}

static int64_t days_by_rule(cf_calendar rule, cf_date date) {
    return day_number(rule, date) - day_number(rule, (cf_date){1970, 1, 1});
}

static cf_date date_by_rule(cf_calendar rule, int64_t days) {
    int64_t day = days + day_number(rule, (cf_date){1970, 1, 1});
    int64_t year = year_of_day(rule, day);
    int day_of_year = (int)(day - days_before_year(rule, year));
    int month = rule == CALENDAR_360_DAY ? day_of_year / 30 : (5 * day_of_year + 2) / DAYS_IN_5_MONTHS;
    cf_date date = {year, (month + MARCH - 1) % 12 + 1, day_of_year - days_before_month(rule, month) + 1};
    date.year += date.month < MARCH;
    return date;
}

/* ---- All calendars ---- */

static bool lacks_year_zero(cf_calendar calendar) {
    return calendar == CALENDAR_STANDARD || calendar == CALENDAR_JULIAN;
}

cf_date h5q_cf_date_of(cf_calendar calendar, int64_t days) {
    cf_date date;
    if (calendar != CALENDAR_STANDARD)
        date = date_by_rule(calendar, days);
    else if (days >= FIRST_GREGORIAN_DAY)
        date = date_by_rule(CALENDAR_PROLEPTIC_GREGORIAN, days);
    else
        date = date_by_rule(CALENDAR_JULIAN, days - JULIAN_LAG_IN_1970);
    date.year -= lacks_year_zero(calendar) && date.year <= 0;
    return date;
}

bool h5q_cf_days_of(cf_calendar calendar, cf_date date, int64_t *days) {
    if (date.month < 1 || date.month > 12) return false;
    cf_date counted = date;
    counted.year += lacks_year_zero(calendar) && date.year < 0;
    *days = days_by_rule(calendar == CALENDAR_STANDARD ? CALENDAR_PROLEPTIC_GREGORIAN : calendar, counted);
    if (calendar == CALENDAR_STANDARD && *days < FIRST_GREGORIAN_DAY)
        *days = days_by_rule(CALENDAR_JULIAN, counted) + JULIAN_LAG_IN_1970;
    /* A date that does not exist comes back as another. */
    cf_date again = h5q_cf_date_of(calendar, *days);
    return again.year == date.year && again.month == date.month && again.day == date.day;
}
