/* The row times of a regular timetable, which are not stored. A struct gives their `origin`, a datetime or a
 * duration, and either a `sampleRate` in hertz or a `stepSize`, a duration or a calendarDuration. */
#include "toolkit/decode/matlab/matlab.h"

#include "core/type/number.h"
#include "toolkit/decode/held.h"

#include <math.h>

enum { MILLISECONDS_IN_SECOND = 1000, MILLISECONDS_IN_DAY = 86400000, MONTHS_IN_YEAR = 12 };

typedef struct {
    double origin, step; /* in milliseconds */
    double rate;         /* or 0, if the step counts */
    double months;       /* in a step, which come before its milliseconds */
    double divisor;      /* from milliseconds to the view's unit */
} time_rule;

/* A day that the month lacks becomes its last. NaN for a time that no calendar reaches. */
static double add_months(double time, double months) {
    static const double furthest_day = 1e9, most_months = 1e8;
    double day = floor(time / MILLISECONDS_IN_DAY);
    if (!(fabs(day) < furthest_day && fabs(months) < most_months)) return NAN;
    cf_date date = h5q_cf_date_of(CALENDAR_PROLEPTIC_GREGORIAN, (int64_t)day);
    int64_t month = date.year * MONTHS_IN_YEAR + date.month - 1 + (int64_t)months, days;
    date.year = divide_down(month, MONTHS_IN_YEAR);
    date.month = (int)(month - date.year * MONTHS_IN_YEAR) + 1;
    for (; date.day; date.day--)
        if (h5q_cf_days_of(CALENDAR_PROLEPTIC_GREGORIAN, date, &days))
            return time + ((double)days - day) * MILLISECONDS_IN_DAY;
    return NAN;
}

static bool give_time(const void *state, uint64_t index, uint8_t *out) {
    const time_rule *rule = state;
    double steps = (double)index;
    double start = rule->months != 0 ? add_months(rule->origin, steps * rule->months) : rule->origin;
    double time = rule->rate != 0
                      ? start / rule->divisor + steps * (MILLISECONDS_IN_SECOND / rule->divisor) / rule->rate
                      : (start + steps * rule->step) / rule->divisor;
    memcpy(out, &time, sizeof time);
    return isfinite(time);
}

static bool open_part(data_view *view, const h5q_object *stored, const char *name, matlab_object *part,
                      h5q_error *err) {
    return h5q_matlab_open_object(view, h5q_matlab_field(view, stored, name, err), part, err) ||
           malformed(err, "its row times have no %s", name);
}

static bool is_of_class(const matlab_object *object, const char *name) {
    return strcmp(object->instance->class_name, name) == 0;
}

static bool read_step(data_view *view, const h5q_object *stored, bool is_local, time_rule *rule,
                      h5q_error *err) {
    double is_rate, days;
    matlab_object step;
    if (!h5q_matlab_read_number(h5q_matlab_field(view, stored, "specifiedAsRate", err), "specifiedAsRate",
                                &is_rate, err))
        return false;
    if (is_rate != 0)
        return h5q_matlab_read_number(h5q_matlab_field(view, stored, "sampleRate", err), "sampleRate",
                                      &rule->rate, err);
    if (!open_part(view, stored, "stepSize", &step, err)) return false;
    if (is_of_class(&step, "duration"))
        return h5q_matlab_read_number(h5q_matlab_property(&step, "millis", err), "stepSize", &rule->step,
                                      err);
    if (is_local) return malformed(err, "its row times step by the calendar of a time zone");
    const h5q_object *parts = h5q_matlab_property(&step, "components", err);
    if (!h5q_matlab_read_number(h5q_matlab_field(view, parts, "months", err), "stepSize", &rule->months,
                                err) ||
        !h5q_matlab_read_number(h5q_matlab_field(view, parts, "days", err), "stepSize", &days, err) ||
        !h5q_matlab_read_number(h5q_matlab_field(view, parts, "millis", err), "stepSize", &rule->step, err))
        return false;
    rule->step += days * MILLISECONDS_IN_DAY;
    return true;
}

bool h5q_matlab_view_regular_times(data_view *view, const h5q_object *stored, uint64_t rows, h5q_error *err) {
    time_rule *rule = h5q_view_allocate(view, 1, sizeof *rule, err);
    matlab_object origin;
    if (!rule || !open_part(view, stored, "origin", &origin, err)) return false;
    bool is_date = is_of_class(&origin, "datetime"), is_local = false;
    rule->divisor = is_date ? 1 : MILLISECONDS_IN_SECOND;
    if (is_date) h5q_matlab_mark_as_times(view);
    bool is_marked = is_date ? h5q_matlab_note_time_zone(&origin, &is_local, err)
                             : h5q_matlab_mark_as_durations(view, &origin, err);
    return is_marked &&
           h5q_matlab_read_number(h5q_matlab_property(&origin, is_date ? "data" : "millis", err), "origin",
                                  &rule->origin, err) &&
           read_step(view, stored, is_local, rule, err) && h5q_view_set_shape(view, &rows, 1, err) &&
           h5q_view_computed(view, h5q_native_type(H5Q_FLOAT64), give_time, rule, true, err);
}
