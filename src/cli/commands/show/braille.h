/* A canvas of Braille dots, two across and four down in each character. */
#ifndef H5Q_CLI_COMMANDS_SHOW_BRAILLE_H
#define H5Q_CLI_COMMANDS_SHOW_BRAILLE_H

#include "cli/report/terminal.h"

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };

typedef struct {
    size_t columns, rows;
    uint8_t *dots; /* for each character, the bits that Unicode gives its dots */
} braille;

void set_dot(const braille *canvas, long x, long y);
/* One row of characters, and the end of its line. */
void append_dots(h5q_textbuf *out, const terminal *to, const braille *canvas, size_t row);

#endif
