/* A printf format for floats that a user gives. */
#ifndef H5Q_CLI_DDL_DATA_USER_FORMAT_H
#define H5Q_CLI_DDL_DATA_USER_FORMAT_H

#include "cli/text/number/conversion.h"
#include "toolkit/text/text.h"

#include <stdbool.h>

typedef struct {
    const char *text; /* NULL if the user gave none */
    bool is_long;
    bool is_bare; /* it is the conversion alone */
    float_conversion conversion;
} user_format;

/* How long doubles are spelled if the user gives no format. */
extern const user_format usual_long_double_format;

/* False unless printf would take exactly one argument for `text`: a double, or else a long double. */
bool parse_user_format(const char *text, bool is_long, user_format *format);

void append_formatted(h5q_textbuf *t, const user_format *format, long double value);
/* The same for an imaginary part, which always has a sign. As in h5dump, the format's text before its
 * conversion is left out. */
void append_formatted_with_sign(h5q_textbuf *t, const user_format *format, long double value);

#endif
