#include "core/model/member_names.h"

#include "core/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WIDTH_DIGITS = 2, WIDEST = 99 };

typedef struct {
    char type, padding;
    size_t width;
} conversion;

/* Parse what follows a percent sign. Returns what comes after it, or NULL. */
static const char *parse_conversion(const char *text, conversion *c) {
    c->padding = *text == '0' || *text == '.' ? '0' : ' ';
    text += strspn(text, "0.");
    size_t digits = strspn(text, "0123456789");
    if (digits > MOST_WIDTH_DIGITS) return NULL;
    c->width = digits ? strtoul(text, NULL, 10) : 0;
    text += digits + strspn(text + digits, "l");
    c->type = *text;
    return c->type && strchr("diuoxX", c->type) ? text + 1 : NULL;
}

static char *put_number(char *out, unsigned number, const conversion *c) {
    const char *digits = c->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = c->type == 'o' ? 8 : c->type == 'x' || c->type == 'X' ? 16 : 10;
    char reversed[WIDEST];
    size_t length = 0;
    for (; number || !length; number /= base) reversed[length++] = digits[number % base];
    while (length < c->width) reversed[length++] = c->padding;
    while (length) *out++ = reversed[--length];
    return out;
}

static bool expand(const char *pattern, unsigned number, char *out) {
    conversion c = {0};
    while (*pattern) {
        if (pattern[0] != '%' || pattern[1] == '%') {
            *out++ = *pattern;
            pattern += *pattern == '%' ? 2 : 1;
            continue;
        }
        pattern = c.type ? NULL : parse_conversion(pattern + 1, &c);
        if (!pattern) return false;
        out = put_number(out, number, &c);
    }
    *out = '\0';
    return c.type;
}

char *h5q_family_member_name(const char *pattern, unsigned number, h5q_error *err) {
    char *name = h5q_alloc(strlen(pattern) + WIDEST + 1, err);
    if (!name || expand(pattern, number, name)) return name;
    free(name);
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                  "the name of a family needs exactly one integer conversion, as in run-%%05d.h5");
    return NULL;
}

char *h5q_multi_member_name(const char *pattern, const char *name, h5q_error *err) {
    if (strncmp(pattern, "%s", 2) == 0 && !strpbrk(pattern + 2, "%/"))
        return h5q_format(err, "%s%s", name, pattern + 2);
    h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                  "the member '%s' is not opened, as its name is not the file's own with a suffix", pattern);
    return NULL;
}
