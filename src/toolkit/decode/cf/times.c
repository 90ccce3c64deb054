#include "toolkit/decode/cf/times.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define DAY (SECONDS_IN_DAY * SECOND)
#define FURTHEST_SECONDS 3e15L /* which keeps a year to eight digits */

enum { SECONDS_IN_MINUTE = 60, SECONDS_IN_HOUR = 3600, SECONDS_IN_DAY = 86400 };

/* ---- Units ---- */

typedef struct {
    const char *spellings; /* separated by spaces, in either case */
    int64_t nanoseconds;
    /* Months and years have one length only in some calendars. */
    bool needs_calendar;
    cf_calendar calendar;
} time_unit;

static const time_unit time_units[] = {
    {.spellings = "second seconds sec secs s", .nanoseconds = SECOND},
    {.spellings = "minute minutes min mins", .nanoseconds = SECONDS_IN_MINUTE * SECOND},
    {.spellings = "hour hours hr hrs h", .nanoseconds = SECONDS_IN_HOUR * SECOND},
    {.spellings = "day days d", .nanoseconds = DAY},
    {.spellings = "week weeks", .nanoseconds = 7 * DAY},
    {.spellings = "millisecond milliseconds millisec millisecs msec msecs", .nanoseconds = MILLISECOND},
    {.spellings = "microsecond microseconds microsec microsecs usec usecs us", .nanoseconds = MICROSECOND},
    {.spellings = "nanosecond nanoseconds nanosec nanosecs nsec nsecs ns", .nanoseconds = 1},
    {"month months mon mons", 30 * DAY, true, CALENDAR_360_DAY},
    {"year years yr yrs", 360 * DAY, true, CALENDAR_360_DAY},
    {"common_year common_years", 365 * DAY, true, CALENDAR_365_DAY},
};

/* Seconds with an SI prefix have one spelling each, whose case matters: ms is not Ms. */
static const time_unit prefixed_seconds[] = {
    {.spellings = "ms", .nanoseconds = MILLISECOND},
    {.spellings = "cs", .nanoseconds = 10 * MILLISECOND},
    {.spellings = "ds", .nanoseconds = 100 * MILLISECOND},
    {.spellings = "hs", .nanoseconds = 100 * SECOND},
    {.spellings = "ks", .nanoseconds = 1000 * SECOND},
    {.spellings = "Ms", .nanoseconds = 1000000 * SECOND},
    {.spellings = "Msec", .nanoseconds = 1000000 * SECOND},
};

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static bool take_word(const char **at, const char *word) {
    size_t length = strlen(word);
    if (strncasecmp(*at, word, length) != 0) return false;
    *at += length;
    return true;
}

static const time_unit *unit_named(const char *name, size_t length) {
    for (size_t i = 0; i < sizeof prefixed_seconds / sizeof *prefixed_seconds; i++) {
        const char *symbol = prefixed_seconds[i].spellings;
        if (strlen(symbol) == length && strncmp(symbol, name, length) == 0) return &prefixed_seconds[i];
    }
    for (size_t i = 0; i < sizeof time_units / sizeof *time_units; i++) {
        for (const char *word = time_units[i].spellings; *word; word = skip_spaces(word)) {
            size_t own = strcspn(word, " ");
            if (own == length && strncasecmp(word, name, own) == 0) return &time_units[i];
            word += own;
        }
    }
    return NULL;
}

/* Take "UNIT since", or return NULL. */
static const time_unit *take_unit(const char **at) {
    const char *name = skip_spaces(*at);
    size_t length = strcspn(name, " \t");
    *at = skip_spaces(name + length);
    return take_word(at, "since") ? unit_named(name, length) : NULL;
}

bool h5q_cf_is_time(const char *units) {
    return take_unit(&units) != NULL;
}

/* ---- Reading a time ---- */

typedef enum { TO_YEAR, TO_MONTH, TO_DAY, TO_HOUR, TO_MINUTE, TO_SECOND } time_precision;

typedef struct {
    cf_date date;
    int hour, minute, second, nanosecond;
    int zone; /* seconds east of Greenwich */
    time_precision precision;
} written_time;

static size_t count_digits(const char *at) {
    return strspn(at, "0123456789");
}

/* Take from one to `most` digits. */
static bool take_number(const char **at, size_t most, int *number) {
    if (!count_digits(*at)) return false;
    for (*number = 0; most-- && count_digits(*at); ++*at) *number = 10 * *number + (**at - '0');
    return true;
}

/* Take a separator and two digits at most; or with no separators, as in 19700101, just the digits. */
static bool take_field(const char **at, const char *separators, int *number) {
    const char *digits = *at;
    if (*separators && (!*digits || !strchr(separators, *digits++))) return false;
    if (!take_number(&digits, 2, number)) return false;
    *at = digits;
    return true;
}

/* As in 1-Jan-1970. With a month in digits the order would be a guess, and so would a shorter year. */
static bool take_date_with_month_name(const char **at, written_time *t) {
    static const char *const months[] = {"-Jan-", "-Feb-", "-Mar-", "-Apr-", "-May-", "-Jun-",
                                         "-Jul-", "-Aug-", "-Sep-", "-Oct-", "-Nov-", "-Dec-"};
    enum { MONTHS = sizeof months / sizeof *months, YEAR_DIGITS = 4 };
    const char *rest = *at;
    int day, month = 0, year;
    if (!take_number(&rest, 2, &day)) return false;
    while (month < MONTHS && !take_word(&rest, months[month])) month++;
    if (month == MONTHS || count_digits(rest) != YEAR_DIGITS || !take_number(&rest, YEAR_DIGITS, &year))
        return false;
    t->date = (cf_date){year, month + 1, day};
    t->precision = TO_DAY;
    *at = rest;
    return true;
}

static bool take_date(const char **at, written_time *t) {
    if (take_date_with_month_name(at, t)) return true;
    bool is_negative = take_word(at, "-");
    bool is_compact = count_digits(*at) == strlen("YYYYMMDD");
    const char *separators = is_compact ? "" : "-/";
    int year;
    if (!take_number(at, is_compact ? 4 : 6, &year)) return false;
    t->date = (cf_date){is_negative ? -year : year, 1, 1};
    if (!take_field(at, separators, &t->date.month)) return true;
    t->precision = take_field(at, separators, &t->date.day) ? TO_DAY : TO_MONTH;
    return true;
}

static void take_time_of_day(const char **at, written_time *t) {
    const char *digits = skip_spaces(*at);
    if (!take_word(&digits, "T") && !take_word(&digits, "_") && digits == *at) return;
    digits = skip_spaces(digits);
    const char *separators = count_digits(digits) > 3 ? "" : ":";
    if (!take_number(&digits, 2, &t->hour)) return;
    *at = digits;
    t->precision = TO_HOUR;
    if (!take_field(at, separators, &t->minute)) return;
    t->precision = TO_MINUTE;
    if (!take_field(at, separators, &t->second)) return;
    t->precision = TO_SECOND;
    if (!take_word(at, ".")) return;
    for (int worth = SECOND / 10; count_digits(*at); worth /= 10, ++*at)
        t->nanosecond += (**at - '0') * worth;
}

/* Such as "Z", "UTC", "+01:00", "-6", "+0530" or "0:00". */
static bool take_zone(const char **at, written_time *t) {
    *at = skip_spaces(*at);
    if (take_word(at, "Z") || take_word(at, "UTC") || take_word(at, "(UTC)") || take_word(at, "GMT"))
        *at = skip_spaces(*at);
    if (!**at) return true;
    bool is_west = take_word(at, "-");
    if (!is_west) take_word(at, "+");
    int hours, minutes = 0;
    if (!take_number(at, count_digits(*at) == strlen("HMM") ? 1 : 2, &hours)) return false;
    take_field(at, **at == ':' ? ":" : "", &minutes);
    t->zone = (is_west ? -1 : 1) * (hours * SECONDS_IN_HOUR + minutes * SECONDS_IN_MINUTE);
    *at = skip_spaces(*at);
    if (!t->zone) take_word(at, "UTC");
    return hours < 24 && minutes < 60 && !*skip_spaces(*at);
}

static bool instant_of_written(cf_calendar calendar, const written_time *t, cf_instant *instant) {
    int64_t days;
    if (!h5q_cf_days_of(calendar, t->date, &days)) return false;
    int of_day = t->hour * SECONDS_IN_HOUR + t->minute * SECONDS_IN_MINUTE + t->second;
    *instant = (cf_instant){days * SECONDS_IN_DAY + of_day - t->zone, t->nanosecond};
    return t->minute < 60 && t->second < 60 && of_day <= SECONDS_IN_DAY;
}

static bool parse_time(cf_calendar calendar, const char *text, written_time *t, cf_instant *instant,
                       h5q_error *err) {
    *t = (written_time){.precision = TO_YEAR};
    text = skip_spaces(text);
    const char *at = text;
    bool is_read = take_date(&at, t);
    if (is_read && t->precision == TO_DAY) take_time_of_day(&at, t);
    /* Digits that run on from a field are no time zone. */
    if (!is_read || count_digits(at) || (t->precision < TO_DAY && *skip_spaces(at)) || !take_zone(&at, t))
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "'%s' is not a time such as 2020-01-31T12:00:00",
                        text);
    return instant_of_written(calendar, t, instant) ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "there is no %s in the %s calendar", text,
                    h5q_cf_calendar_name(calendar));
}

bool h5q_cf_parse_clock(const char *units, const char *calendar, cf_clock *clock, h5q_error *err) {
    clock->calendar = CALENDAR_STANDARD;
    if (calendar && !h5q_cf_calendar_named(calendar, &clock->calendar))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "the calendar '%s' is not one that h5quill knows", calendar);
    const char *reference = units;
    const time_unit *unit = take_unit(&reference);
    if (!unit)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the units '%s' are not those of a time", units);
    if (unit->needs_calendar && unit->calendar != clock->calendar)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "the units '%s' have no fixed length in the %s calendar", units,
                        h5q_cf_calendar_name(clock->calendar));
    clock->unit = unit->nanoseconds;
    written_time written;
    if (parse_time(clock->calendar, reference, &written, &clock->reference, err)) return true;
    h5q_explain(err, "the units '%s'", units);
    return false;
}

/* Whole nanoseconds divide exactly, so a time that the clock can count comes out as that count. */
static long double number_of(const cf_clock *clock, cf_instant instant) {
    long double seconds = (long double)(instant.seconds - clock->reference.seconds);
    return (seconds * SECOND + (instant.nanoseconds - clock->reference.nanoseconds)) /
           (long double)clock->unit;
}

bool h5q_cf_parse_period(const cf_clock *clock, const char *text, long double *start, long double *end,
                         h5q_error *err) {
    static const int seconds_in[] = {[TO_DAY] = SECONDS_IN_DAY,
                                     [TO_HOUR] = SECONDS_IN_HOUR,
                                     [TO_MINUTE] = SECONDS_IN_MINUTE,
                                     [TO_SECOND] = 0};
    written_time t;
    cf_instant instant;
    if (!parse_time(clock->calendar, text, &t, &instant, err)) return false;
    *start = number_of(clock, instant);
    if (t.precision >= TO_DAY) {
        instant.seconds += seconds_in[t.precision];
    } else {
        bool ends_year = t.precision == TO_YEAR || t.date.month == 12;
        t.date = (cf_date){t.date.year + ends_year, ends_year ? 1 : t.date.month + 1, 1};
        while (!instant_of_written(clock->calendar, &t, &instant)) t.date.year++; /* past a missing year 0 */
    }
    *end = number_of(clock, instant);
    return true;
}

/* ---- From a number to a time ---- */

/* In nanoseconds. */
static int64_t resolution_of(const cf_clock *clock) {
    return clock->unit > MICROSECOND ? MICROSECOND : 1;
}

long double h5q_cf_round_time(const cf_clock *clock, long double number) {
    int64_t steps_in_unit = clock->unit / resolution_of(clock);
    long double whole = truncl(number), steps = (long double)steps_in_unit;
    return whole + roundl((number - whole) * steps) / steps;
}

bool h5q_cf_instant_of(const cf_clock *clock, long double number, cf_instant *instant, h5q_error *err) {
    long double size = fabsl(number);
    if (!(size * (long double)clock->unit < FURTHEST_SECONDS * SECOND && size < 0x1p63L))
        return h5q_fail(err, H5Q_RANGE, H5Q_NO_ADDRESS, "the time %Lg is too far away to be a date", number);
    /* Whole units are counted exactly, as nanoseconds since 1970 need all of 64 bits. */
    int64_t whole = (int64_t)number;
    double fraction = (double)(number - (long double)whole);
    int64_t seconds, nanoseconds = clock->reference.nanoseconds;
    if (clock->unit >= SECOND) {
        seconds = whole * (clock->unit / SECOND);
    } else {
        int64_t per_second = SECOND / clock->unit;
        seconds = whole / per_second;
        nanoseconds += whole % per_second * clock->unit;
    }
    int64_t resolution = resolution_of(clock);
    int64_t steps_in_unit = clock->unit / resolution;
    if (fraction != 0) nanoseconds += llround(fraction * (double)steps_in_unit) * resolution;
    int64_t carry = divide_down(nanoseconds, SECOND);
    *instant =
        (cf_instant){clock->reference.seconds + seconds + carry, (int32_t)(nanoseconds - carry * SECOND)};
    return true;
}

bool h5q_cf_ticks(const cf_clock *clock, cf_instant instant, int64_t *ticks, h5q_error *err) {
    int64_t tick = cf_counts_nanoseconds(clock) ? 1 : MICROSECOND;
    if (!__builtin_mul_overflow(instant.seconds, SECOND / tick, ticks) &&
        !__builtin_add_overflow(*ticks, instant.nanoseconds / tick, ticks))
        return true;
    char text[CF_TIME_SIZE];
    h5q_cf_format_time(clock->calendar, instant, text);
    return h5q_fail(err, H5Q_RANGE, H5Q_NO_ADDRESS, "the time %s is outside the range of datetime64", text);
}

/* A column of times is written with these, as printf would take five times as long. */
static char *put_pair(char *out, int number) {
    *out++ = (char)('0' + number / 10);
    *out++ = (char)('0' + number % 10);
    return out;
}

static char *put_field(char *out, char separator, int number) {
    *out = separator;
    return put_pair(out + 1, number);
}

size_t h5q_cf_format_time(cf_calendar calendar, cf_instant instant, char *out) {
    int64_t days = divide_down(instant.seconds, SECONDS_IN_DAY);
    int of_day = (int)(instant.seconds - days * SECONDS_IN_DAY);
    cf_date date = h5q_cf_date_of(calendar, days);
    char *at = out;
    if (date.year >= 0 && date.year <= 9999)
        at = put_pair(put_pair(at, (int)date.year / 100), (int)date.year % 100);
    else
        at += snprintf(at, CF_TIME_SIZE, "%05" PRId64, date.year);
    at = put_field(at, '-', date.month);
    at = put_field(at, '-', date.day);
    at = put_field(at, 'T', of_day / SECONDS_IN_HOUR);
    at = put_field(at, ':', of_day / SECONDS_IN_MINUTE % 60);
    at = put_field(at, ':', of_day % SECONDS_IN_MINUTE);
    if (instant.nanoseconds) *at++ = '.';
    /* Milliseconds, microseconds or nanoseconds: three digits at a time. */
    for (int64_t rest = instant.nanoseconds; rest; rest = rest % MILLISECOND * 1000) {
        int group = (int)(rest / MILLISECOND);
        at = put_field(at, (char)('0' + group / 100), group % 100);
    }
    *at = '\0';
    return (size_t)(at - out);
}
