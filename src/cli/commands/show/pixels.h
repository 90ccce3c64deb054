/* Shades as the characters of a terminal, with whatever colours it has. */
#ifndef H5Q_CLI_COMMANDS_SHOW_PIXELS_H
#define H5Q_CLI_COMMANDS_SHOW_PIXELS_H

#include "cli/report/terminal.h"

/* With colour a character has an upper and a lower pixel, which are then about square. */
static inline size_t pixels_in_character(const terminal *to) {
    return to->has_colour ? 2 : 1;
}

/* A shade; or, for a terminal that has colour, IS_RGB with a byte each of red, green and blue below it. */
typedef uint32_t pixel;
enum { IS_RGB = 1 << 24 };

/* A line of `count` characters, from pixels_in_character rows of as many pixels. */
void append_pixels(h5q_textbuf *out, const terminal *to, const pixel *shades, size_t count);

#endif
