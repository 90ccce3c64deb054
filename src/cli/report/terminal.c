#include "cli/report/terminal.h"

#include "core/base/utf8.h"
#include "toolkit/text/utf8_locale.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

terminal describe_terminal(int descriptor) {
    terminal t = {.is_terminal = isatty(descriptor), .width = 80, .height = 24};
    const char *kind = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    t.takes_escapes = t.is_terminal && !(kind && strcmp(kind, "dumb") == 0);
    t.has_colour = t.takes_escapes && !(no_colour && *no_colour);
    const char *depth = getenv("COLORTERM");
    t.has_true_colour =
        t.has_colour && depth && (strcmp(depth, "truecolor") == 0 || strcmp(depth, "24bit") == 0);
    struct winsize window;
    if (!t.is_terminal || ioctl(descriptor, TIOCGWINSZ, &window) != 0) return t;
    if (window.ws_col) t.width = window.ws_col;
    if (window.ws_row) t.height = window.ws_row;
    return t;
}

static size_t character_width(uint32_t character) {
    if (character < 0x300) return 1;
    locale_t before = uselocale(h5q_utf8_locale());
    int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* The bytes of the characters that fit in `most` columns. `width` becomes their columns. */
static size_t fit(const char *bytes, size_t size, size_t most, size_t *width) {
    size_t at = 0;
    for (*width = 0; at < size;) {
        uint32_t character;
        size_t length = decode_utf8((const uint8_t *)bytes + at, size - at, &character);
        size_t columns = character_width(character);
        if (*width + columns > most) break;
        *width += columns;
        at += length ? length : 1;
    }
    return at;
}

size_t display_width(const char *bytes, size_t size) {
    size_t width;
    fit(bytes, size, SIZE_MAX, &width);
    return width;
}

void abridge(h5q_textbuf *t, size_t start, size_t width) {
    size_t size = t->size - start, used;
    if (size <= width || fit(t->data + start, size, width, &used) == size) return;
    t->size = start + fit(t->data + start, size, width > 3 ? width - 3 : 0, &used);
    h5q_text_add(t, "...");
}
