/* Floats in the fewest digits that read back exactly, laid out as Python's repr does: with an exponent below
 * 1e-4 and from 1e16 on. The others are nan, inf and -inf. */
#ifndef H5Q_TOOLKIT_TEXT_NUMBER_SHORTEST_H
#define H5Q_TOOLKIT_TEXT_NUMBER_SHORTEST_H

#include "h5quill.h"

/* The room that these need; they may scribble past the end that they return. */
enum { SHORTEST_ROOM = 64 };

/* The binary format that the text must read back into; a double holds all its values. */
typedef struct {
    int precision;      /* bits, with the leading one */
    int least_exponent; /* the smallest positive value is 2 to this power */
    bool keeps_point;   /* spell a whole number "1.0" rather than "1" */
} float_format;

#define DOUBLE_FORMAT ((float_format){53, -1074, false})
#define SINGLE_FORMAT ((float_format){24, -149, false})
#define HALF_FORMAT ((float_format){11, -24, false})

/* For a float type whose `native` is not H5Q_LONG_DOUBLE. A format that IEEE 754 lacks counts as its
 * `native`, which is what a reader will have: in six bits, "0.1" would do for 0.125. */
float_format h5q_float_format_of(const h5q_type *type);

char *h5q_put_shortest_as(char *out, double value, float_format format);
char *h5q_put_shortest_long(char *out, long double value);

enum { DOUBLES_AT_ONCE = 32 };
typedef char *put_float_fn(char *out, double value, float_format format);

/* Up to DOUBLES_AT_ONCE doubles, each followed by `separator`, and faster than one by one. Those that are
 * whole or not finite are left to `put`, with `format`. Needs SHORTEST_ROOM for each. */
char *h5q_put_doubles(char *out, const void *values, size_t count, char separator, put_float_fn *put,
                      float_format format);

static inline char *h5q_put_shortest(char *out, double value) {
    return h5q_put_shortest_as(out, value, DOUBLE_FORMAT);
}

static inline char *h5q_put_shortest_float(char *out, float value) {
    return h5q_put_shortest_as(out, value, SINGLE_FORMAT);
}

#endif
