#include "toolkit/text/json/string.h"

#include "core/base/utf8.h"
#include "toolkit/text/printable.h"

#include <math.h>

static void append_escape(h5q_textbuf *t, uint32_t character) {
    if (character <= UINT8_MAX && h5q_escape_letter((uint8_t)character))
        h5q_text_append(t, (char[]){'\\', h5q_escape_letter((uint8_t)character)}, 2);
    else
        h5q_text_printf(t, "\\u%04x", (unsigned)character);
}

/* JSON allows DEL and the C1 controls as they are, but a terminal might obey them. */
static bool needs_escape(uint32_t character) {
    return character < ' ' || character == '"' || character == '\\' ||
           (character >= 0x7f && character < 0xa0);
}

void h5q_append_json_bytes(h5q_textbuf *t, const void *bytes, size_t size) {
    const uint8_t *in = bytes;
    size_t copied = 0;
    h5q_text_char(t, '"');
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t character = in[at];
        length = character < 0x80 ? 1 : decode_utf8(in + at, size - at, &character);
        if (length && !needs_escape(character)) continue;
        h5q_text_append(t, in + copied, at - copied);
        append_escape(t, length ? character : STRAY_BYTES + character);
        length += !length;
        copied = at + length;
    }
    if (copied < size) h5q_text_append(t, in + copied, size - copied);
    h5q_text_char(t, '"');
}

void h5q_append_json_string(h5q_textbuf *t, const char *string) {
    h5q_append_json_bytes(t, string, strlen(string));
}

char *h5q_put_json_float(char *out, double value, float_format format) {
    if (isfinite(value)) return h5q_put_shortest_as(out, value, format);
    return stpcpy(out, isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

void h5q_append_json_double(h5q_textbuf *t, double value) {
    if (h5q_text_make_room(t, SHORTEST_ROOM))
        h5q_text_commit(t, h5q_put_json_float(h5q_text_end(t), value, DOUBLE_FORMAT));
}
