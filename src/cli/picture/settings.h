/* The options that `show` and PNG export share. */
#ifndef H5Q_CLI_PICTURE_SETTINGS_H
#define H5Q_CLI_PICTURE_SETTINGS_H

#include "cli/args/ignore.h"
#include "core/base/memory.h"

/* One end of --range. */
typedef struct {
    enum { DEFAULT_BOUND, VALUE_BOUND, PERCENTILE_BOUND } kind;
    long double number;
} range_bound;

typedef struct {
    range_bound low, high;
    bool is_log, flips;
    h5q_vector ignored; /* see add_ignored; the command frees it */
} picture_settings;

/* An option's `apply` function, for the picture_settings at `field`. */
bool set_range(void *settings, const option *o, const char *value);

/* Whether any option is given that makes the picture depend on more than the order of the values. */
bool looks_at_values(const picture_settings *s);

/* The rows of a table of options, for the picture_settings at offset `field`. */
// clang-format off
#define PICTURE_OPTIONS(field)                                                                               \
    {0, "range", REQUIRED_VALUE, "LOW,HIGH",                                                                 \
     "the ends of the scale: values or percentiles, as in 0,50 or 1%,99%; either may be left out",           \
     set_range, (field)},                                                                                    \
    {0, "log", NO_VALUE, NULL, "use a logarithmic scale", set_flag,                                          \
     (field) + offsetof(picture_settings, is_log)},                                                          \
    {0, "ignore", REQUIRED_VALUE, "VALUE", "leave out this value, as if it were missing; may be repeated",   \
     add_ignored, (field) + offsetof(picture_settings, ignored)},                                            \
    {0, "flip", NO_VALUE, NULL, "turn the picture upside down", set_flag,                                    \
     (field) + offsetof(picture_settings, flips)}
// clang-format on

#endif
