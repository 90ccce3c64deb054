#include "toolkit/text/printable.h"

void h5q_append_printable(h5q_textbuf *t, const char *string) {
    for (const uint8_t *p = (const uint8_t *)string; *p; p++) {
        bool is_c1_control = p[0] == 0xc2 && p[1] >= 0x80 && p[1] < 0xa0;
        if (is_c1_control)
            h5q_text_printf(t, "\\u%04x", *++p);
        else if (*p >= ' ' && *p != 0x7f)
            h5q_text_char(t, (char)*p);
        else if (h5q_escape_letter(*p))
            h5q_text_append(t, (char[]){'\\', h5q_escape_letter(*p)}, 2);
        else
            h5q_text_printf(t, "\\x%02x", *p);
    }
}

void h5q_set_colour(h5q_textbuf *t, bool has_colour, colour c) {
    static const char *const codes[] = {
        [PLAIN] = "\033[0m",  [BOLD] = "\033[1m",    [FAINT] = "\033[2m",   [RED] = "\033[31m",
        [GREEN] = "\033[32m", [YELLOW] = "\033[33m", [BLUE] = "\033[1;34m", [CYAN] = "\033[36m"};
    if (has_colour) h5q_text_add(t, codes[c]);
}

void h5q_append_coloured(h5q_textbuf *t, bool has_colour, colour c, const char *string) {
    if (c != PLAIN) h5q_set_colour(t, has_colour, c);
    h5q_append_printable(t, string);
    if (c != PLAIN) h5q_set_colour(t, has_colour, PLAIN);
}

void h5q_append_size(h5q_textbuf *t, uint64_t bytes) {
    if (bytes < 1000) {
        h5q_text_unsigned(t, bytes);
        h5q_text_add(t, " B");
        return;
    }
    const char *prefix = "KMGTPE";
    double amount = (double)bytes / 1024;
    for (; amount >= 999.5; prefix++) amount /= 1024;
    h5q_text_printf(t, "%.*f %ciB", amount < 9.95, amount, *prefix);
}
