/* Floats as printf's %e, %f and %g spell them in the C locale, with any flags, without the cost of printf. */
#ifndef H5Q_CLI_TEXT_NUMBER_CONVERSION_H
#define H5Q_CLI_TEXT_NUMBER_CONVERSION_H

#include <stdbool.h>

typedef struct {
    char letter; /* one of "aAeEfFgG" */
    char sign;   /* before a positive number: '+', ' ' or 0 */
    bool is_left_aligned, pads_with_zeros, keeps_point;
    unsigned width, precision;
} float_conversion;

/* What these need beyond the width. */
enum { CONVERSION_ROOM = 96 };

/* NULL leaves the value to printf: %a, more than 18 digits, an extreme value, or one that is about half way
 * between two spellings. */
char *put_converted(char *out, const float_conversion *conversion, double value);
char *put_converted_long(char *out, const float_conversion *conversion, long double value);

#endif
