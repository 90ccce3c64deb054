#include "cli/text/number/shuffle_masks.h"

#include <pthread.h>
#include <stdbool.h>

static _Alignas(64) shuffle_mask integers[INTEGER_DIGITS * 2], floats[FLOAT_FORMS * FLOAT_DIGITS * 2];

static void add(shuffle_mask *s, uint8_t source, char literal) {
    uint8_t at = s->literal[15]++;
    s->source[at] = source;
    s->literal[at] = (uint8_t)literal;
}

static void add_text(shuffle_mask *s, const char *literal) {
    while (*literal) add(s, 0x80, *literal++);
}

static void add_digits(shuffle_mask *s, unsigned first, unsigned end) {
    while (first < end) add(s, (uint8_t)first++, '0');
}

static void build_integers(void) {
    for (unsigned i = 0; i < sizeof integers / sizeof *integers; i++) {
        add_text(&integers[i], i % 2 ? " -" : " ");
        add_digits(&integers[i], INTEGER_DIGITS - 1 - i / 2, INTEGER_DIGITS);
        add_text(&integers[i], ",");
    }
}

static void build_float(shuffle_mask *s, unsigned form, unsigned count, bool negative) {
    static const char *const fractions[] = {"0.000", "0.00", "0.0", "0."};
    enum { FIRST = 2 };
    unsigned whole = form >= FORM_PLUS_2 ? 1 : form < 4 ? 0 : form - 3;
    add_text(s, negative ? " -" : " ");
    add_digits(s, FIRST, FIRST + whole);
    add_text(s, !whole ? fractions[form] : count > whole ? "." : "");
    add_digits(s, FIRST + whole, FIRST + count);
    if (form >= FORM_PLUS_2) {
        add_text(s, form % 2 ? "e-" : "e+");
        add_digits(s, form >= FORM_PLUS_3 ? 9 : 10, 12);
    }
    add_text(s, ",");
}

static void build_floats(void) {
    for (unsigned i = 0; i < sizeof floats / sizeof *floats; i++)
        build_float(&floats[i], i / 2 / FLOAT_DIGITS, i / 2 % FLOAT_DIGITS + 1, i % 2);
}

const shuffle_mask *get_integer_masks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_integers);
    return integers;
}

const shuffle_mask *get_float_masks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_floats);
    return floats;
}
