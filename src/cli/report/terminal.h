/* Text for people: colour and widths. */
#ifndef H5Q_CLI_REPORT_TERMINAL_H
#define H5Q_CLI_REPORT_TERMINAL_H

#include "toolkit/text/printable.h"

#include <stdbool.h>

typedef struct {
    bool is_terminal;
    bool takes_escapes;   /* and TERM is not "dumb" */
    bool has_colour;      /* and NO_COLOR is unset or empty */
    bool has_true_colour; /* and COLORTERM says that it has 24 bits of it */
    size_t width, height; /* columns and lines; 80 and 24 where there is no telling */
} terminal;

terminal describe_terminal(int descriptor);

static inline void set_colour(h5q_textbuf *t, const terminal *to, colour c) {
    h5q_set_colour(t, to->has_colour, c);
}

static inline void append_coloured(h5q_textbuf *t, const terminal *to, colour c, const char *string) {
    h5q_append_coloured(t, to->has_colour, c, string);
}

/* The columns that UTF-8 without control characters takes. */
size_t display_width(const char *bytes, size_t size);
/* If what follows `start` is wider than `width`, cut it and end it with "...". */
void abridge(h5q_textbuf *t, size_t start, size_t width);

#endif
