#include "cli/ddl/data/user_format.h"

#include "cli/text/memory.h"

#include <stdlib.h>

/* The most digits that a width or a precision may have. More would only let one value take gigabytes. */
enum { MOST_DIGITS = 4 };

const user_format usual_long_double_format = {
    .text = "%Lg", .is_long = true, .is_bare = true, .conversion = {.letter = 'g', .precision = 6}};

/* The first % that is not half of a %%, or NULL. */
static const char *find_conversion(const char *format) {
    while ((format = strchr(format, '%')) && format[1] == '%') format += 2;
    return format;
}

static const char *take_digits(const char *at, unsigned *number) {
    size_t digits = strspn(at, "0123456789");
    *number = digits && digits <= MOST_DIGITS ? (unsigned)strtoul(at, NULL, 10) : 0;
    return at + (digits <= MOST_DIGITS ? digits : 0);
}

bool parse_user_format(const char *text, bool is_long, user_format *format) {
    enum { USUAL_PRECISION = 6 };
    const char *start = find_conversion(text);
    if (!start) return false;
    size_t flags = strspn(start + 1, "-+ #0'");
    float_conversion c = {.is_left_aligned = memchr(start + 1, '-', flags),
                          .pads_with_zeros = memchr(start + 1, '0', flags),
                          .keeps_point = memchr(start + 1, '#', flags),
                          .precision = USUAL_PRECISION};
    if (memchr(start + 1, ' ', flags)) c.sign = ' ';
    if (memchr(start + 1, '+', flags)) c.sign = '+';
    const char *at = take_digits(start + 1 + flags, &c.width);
    if (*at == '.') at = take_digits(at + 1, &c.precision);
    if (is_long && *at != 'L') return false;
    if (is_long || *at == 'l') at++;
    c.letter = *at;
    *format = (user_format){text, is_long, *at && start == text && !at[1], c};
    return *at && strchr("aAeEfFgG", *at) && !find_conversion(at);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void print_formatted(h5q_textbuf *t, const char *text, bool is_long, long double value) {
    if (is_long)
        h5q_text_printf(t, text, value);
    else
        h5q_text_printf(t, text, (double)value);
}

void append_formatted(h5q_textbuf *t, const user_format *format, long double value) {
    rounded_floats rounded;
    rounded.forms[0].is_rounded = false;
    if (format->is_bare && format->is_long) round_long_doubles(&format->conversion, &value, 1, &rounded);
    if (format->is_bare && !format->is_long)
        round_doubles(&format->conversion, &(double){(double)value}, 1, &rounded);
    if (rounded.forms[0].is_rounded)
        h5q_text_commit(t, put_rounded(must_reserve(t, format->conversion.width + CONVERSION_ROOM),
                                       &format->conversion, &rounded, 0));
    else
        print_formatted(t, format->text, format->is_long, value);
}

void append_formatted_with_sign(h5q_textbuf *t, const user_format *format, long double value) {
    h5q_textbuf with_sign = {0};
    h5q_text_add(&with_sign, "%+");
    h5q_text_add(&with_sign, find_conversion(format->text) + 1);
    print_formatted(t, h5q_text_string(&with_sign), format->is_long, value);
    h5q_text_free(&with_sign);
}
