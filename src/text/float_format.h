/* A printf format for floats that a user gives. */
#ifndef H5Q_TEXT_FLOAT_FORMAT_H
#define H5Q_TEXT_FLOAT_FORMAT_H

#include "text/text.h"

#include <stdbool.h>

/* Whether printf would take exactly one argument for the format: a double, or else a long double. */
bool is_float_format(const char *format, bool is_long);

#endif
