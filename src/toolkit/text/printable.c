#include "toolkit/text/printable.h"

char h5q_escape_letter(uint8_t byte) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    return letters[byte < 128 ? byte : 0];
}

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
