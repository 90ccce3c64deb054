/* Text for people: bytes from a file, colours and sizes. */
#ifndef H5Q_TOOLKIT_TEXT_PRINTABLE_H
#define H5Q_TOOLKIT_TEXT_PRINTABLE_H

#include "toolkit/text/text.h"

/* The letter of the byte's C escape, or 0. */
static inline char h5q_escape_letter(uint8_t byte) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    return letters[byte < 128 ? byte : 0];
}

/* Control bytes are escaped, so a name or a message stays one line and cannot steer a terminal. */
void h5q_append_printable(h5q_textbuf *t, const char *string);

typedef enum { PLAIN, BOLD, FAINT, RED, GREEN, YELLOW, BLUE, CYAN } colour;

/* Switch a terminal to a colour, or back with PLAIN. Nothing is appended unless it `has_colour`. */
void h5q_set_colour(h5q_textbuf *t, bool has_colour, colour c);
/* The string, made printable, in a colour. */
void h5q_append_coloured(h5q_textbuf *t, bool has_colour, colour c, const char *string);

/* Such as "512 B", "1.5 KiB" or "20 MiB". */
void h5q_append_size(h5q_textbuf *t, uint64_t bytes);

#endif
