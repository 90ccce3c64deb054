/* A printf format for floats that a user gives. */
#ifndef H5Q_CLI_DDL_DATA_USER_FORMAT_H
#define H5Q_CLI_DDL_DATA_USER_FORMAT_H

#include "toolkit/text/text.h"

#include <stdbool.h>

/* Whether printf would take exactly one argument for the format: a double, or else a long double. */
bool is_float_format(const char *format, bool is_long);

/* `format` has passed is_float_format with the same `is_long`. */
void append_formatted(h5q_textbuf *t, const char *format, bool is_long, long double value);
/* The same for an imaginary part, which always has a sign. As in h5dump, the format's text before its
 * conversion is left out. */
void append_formatted_with_sign(h5q_textbuf *t, const char *format, bool is_long, long double value);

#endif
