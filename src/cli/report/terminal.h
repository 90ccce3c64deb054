/* Text for people: colour, widths and sizes. */
#ifndef H5Q_CLI_REPORT_TERMINAL_H
#define H5Q_CLI_REPORT_TERMINAL_H

#include "toolkit/text/text.h"

#include <stdbool.h>

typedef struct {
    bool is_terminal;
    bool takes_escapes;   /* and TERM is not "dumb" */
    bool has_colour;      /* and NO_COLOR is unset or empty */
    bool has_true_colour; /* and COLORTERM says that it has 24 bits of it */
    size_t width, height; /* columns and lines; 80 and 24 where there is no telling */
} terminal;

terminal describe_terminal(int descriptor);

typedef enum { PLAIN, BOLD, FAINT, RED, GREEN, YELLOW, BLUE, CYAN } colour;

/* Switch to a colour, or back with PLAIN, if the terminal has colour. */
void set_colour(h5q_textbuf *t, const terminal *to, colour c);
/* The string, made printable, in a colour. */
void append_coloured(h5q_textbuf *t, const terminal *to, colour c, const char *string);

/* The columns that UTF-8 without control characters takes. */
size_t display_width(const char *bytes, size_t size);
/* If what follows `start` is wider than `width`, cut it and end it with "...". */
void abridge(h5q_textbuf *t, size_t start, size_t width);

/* Such as "512 B", "1.5 KiB" or "20 MiB". */
void append_size(h5q_textbuf *t, uint64_t bytes);

#endif
