#include "cli/commands/show/pixels.h"

#include "cli/picture/colour_map.h"

enum { FOREGROUND = 38, BACKGROUND = 48, DEFAULT_BACKGROUND = 49 };

/* Sixteen of xterm's 256 colours that follow the colour map and grow ever lighter. The nearest to each shade
 * would not do, as some of those are grey. */
static unsigned indexed_colour(pixel shade) {
    static const uint8_t ramp[] = {53, 54, 55, 24, 25, 30, 31, 35, 36, 71, 77, 113, 149, 184, 190, 226};
    return ramp[(size_t)(shade - FIRST_SHADE) * sizeof ramp / LAST_SHADE];
}

/* xterm's colours from 16 on have six levels each of red, green and blue. */
static unsigned nearest_in_cube(rgb c) {
    enum { FIRST = 16, LEVELS = 6, STEP = 51 };
    unsigned index = 0;
    for (int i = 0; i < 3; i++)
        index = index * LEVELS + ((uint8_t[]){c.red, c.green, c.blue}[i] + STEP / 2U) / STEP;
    return FIRST + index;
}

static void set_shade(h5q_textbuf *out, const terminal *to, int layer, pixel shade) {
    if (shade == NO_SHADE) {
        h5q_text_printf(out, "\033[%dm", DEFAULT_BACKGROUND);
        return;
    }
    rgb c = shade & IS_RGB ? (rgb){(uint8_t)(shade >> 16), (uint8_t)(shade >> 8), (uint8_t)shade}
                           : colour_of(shade);
    if (to->has_true_colour)
        h5q_text_printf(out, "\033[%d;2;%u;%u;%um", layer, c.red, c.green, c.blue);
    else
        h5q_text_printf(out, "\033[%d;5;%um", layer,
                        shade & IS_RGB ? nearest_in_cube(c) : indexed_colour(shade));
}

/* A pixel with no value shows the terminal's own background. */
static void append_half_blocks(h5q_textbuf *out, const terminal *to, const pixel *upper, const pixel *lower,
                               size_t count) {
    pixel foreground = NO_SHADE, background = NO_SHADE;
    for (size_t i = 0; i < count; i++) {
        bool has_upper = upper[i] != NO_SHADE;
        pixel front = has_upper ? upper[i] : lower[i], back = has_upper ? lower[i] : NO_SHADE;
        if (front != NO_SHADE && front != foreground) set_shade(out, to, FOREGROUND, foreground = front);
        if (back != background) set_shade(out, to, BACKGROUND, background = back);
        if (front == NO_SHADE)
            h5q_text_char(out, ' ');
        else
            h5q_text_add(out, has_upper ? "▀" : "▄");
    }
    set_colour(out, to, PLAIN);
}

void append_pixels(h5q_textbuf *out, const terminal *to, const pixel *shades, size_t count) {
    static const char ramp[] = ".:-=+*#%@";
    enum { LEVELS = sizeof ramp - 1 };
    if (to->has_colour) {
        append_half_blocks(out, to, shades, shades + count, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (shades[i] == NO_SHADE)
            h5q_text_char(out, ' ');
        else
            h5q_text_char(out, ramp[(shades[i] - FIRST_SHADE) * LEVELS / LAST_SHADE]);
    }
}
