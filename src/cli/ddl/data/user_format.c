#include "cli/ddl/data/user_format.h"

/* The most digits that a width or a precision may have. More would only let one value take gigabytes. */
enum { MOST_DIGITS = 4 };

/* The first % that is not half of a %%, or NULL. */
static const char *find_conversion(const char *format) {
    while ((format = strchr(format, '%')) && format[1] == '%') format += 2;
    return format;
}

static const char *skip_digits(const char *at) {
    size_t digits = strspn(at, "0123456789");
    return at + (digits <= MOST_DIGITS ? digits : 0);
}

bool is_float_format(const char *format, bool is_long) {
    const char *at = find_conversion(format);
    if (!at) return false;
    at = skip_digits(at + 1 + strspn(at + 1, "-+ #0'"));
    if (*at == '.') at = skip_digits(at + 1);
    if (is_long && *at != 'L') return false;
    if (is_long || *at == 'l') at++;
    return *at && strchr("aAeEfFgG", *at) && !find_conversion(at);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

void append_formatted(h5q_textbuf *t, const char *format, bool is_long, long double value) {
    if (is_long)
        h5q_text_printf(t, format, value);
    else
        h5q_text_printf(t, format, (double)value);
}

void append_formatted_with_sign(h5q_textbuf *t, const char *format, bool is_long, long double value) {
    h5q_textbuf with_sign = {0};
    h5q_text_add(&with_sign, "%+");
    h5q_text_add(&with_sign, find_conversion(format) + 1);
    append_formatted(t, h5q_text_string(&with_sign), is_long, value);
    h5q_text_free(&with_sign);
}
