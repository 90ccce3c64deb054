/* Floats as printf's %e, %f and %g spell them in the C locale, with any flags, without the cost of printf. */
#ifndef H5Q_CLI_TEXT_NUMBER_CONVERSION_H
#define H5Q_CLI_TEXT_NUMBER_CONVERSION_H

#include "cli/text/number/digit_row.h"

typedef struct {
    char letter; /* one of "aAeEfFgG" */
    char sign;   /* before a positive number: '+', ' ' or 0 */
    bool is_left_aligned, pads_with_zeros, keeps_point;
    unsigned width, precision;
} float_conversion;

typedef struct {
    /* If false, it is left to printf: %a, more than 18 digits, an extreme value, or one that is too nearly
     * half way between two spellings. */
    bool is_rounded;
    bool is_negative, has_exponent;
    int exponent;
    unsigned decimals; /* how many of the digits follow the point */
} rounded_form;

/* Up to ROWS_AT_ONCE numbers, as a conversion rounds them. */
typedef struct {
    rounded_form forms[ROWS_AT_ONCE];
    uint64_t digits[ROWS_AT_ONCE];
    digit_row rows[ROWS_AT_ONCE];
} rounded_floats;

void round_doubles(const float_conversion *conversion, const double *values, size_t count,
                   rounded_floats *rounded);
/* The values need not be aligned. */
void round_long_doubles(const float_conversion *conversion, const void *values, size_t count,
                        rounded_floats *rounded);

/* What put_rounded needs beyond the width. */
enum { CONVERSION_ROOM = 96 };

char *put_rounded(char *out, const float_conversion *conversion, const rounded_floats *rounded, size_t index);

#endif
