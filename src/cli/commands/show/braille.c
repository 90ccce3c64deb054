#include "cli/commands/show/braille.h"

void set_dot(const braille *canvas, long x, long y) {
    static const uint8_t bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    canvas->dots[(size_t)(y / DOTS_DOWN) * canvas->columns + (size_t)(x / DOTS_ACROSS)] |=
        bits[y % DOTS_DOWN][x % DOTS_ACROSS];
}

void append_dots(h5q_textbuf *out, const terminal *to, const braille *canvas, size_t row) {
    const uint8_t *dots = canvas->dots + row * canvas->columns;
    size_t end = canvas->columns;
    while (end && !dots[end - 1]) end--;
    set_colour(out, to, CYAN);
    for (size_t column = 0; column < end; column++) {
        /* U+2800 and up, in UTF-8. */
        const uint8_t character[] = {0xe2, 0xa0 | dots[column] >> 6, 0x80 | (dots[column] & 0x3f)};
        dots[column] ? h5q_text_append(out, character, sizeof character) : h5q_text_char(out, ' ');
    }
    set_colour(out, to, PLAIN);
    h5q_text_char(out, '\n');
}
