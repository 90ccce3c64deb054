#include "cli/text/json/string.h"

#include "core/base/utf8.h"

#include <math.h>

static void append_escape(text *t, uint32_t character) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (character < sizeof letters && letters[character])
        text_append(t, (char[]){'\\', letters[character]}, 2);
    else
        text_printf(t, "\\u%04x", (unsigned)character);
}

/* JSON allows DEL and the C1 controls as they are, but a terminal might obey them. */
static bool needs_escape(uint32_t character) {
    return character < ' ' || character == '"' || character == '\\' ||
           (character >= 0x7f && character < 0xa0);
}

void append_json_bytes(text *t, const void *bytes, size_t size) {
    const uint8_t *in = bytes;
    size_t copied = 0;
    text_char(t, '"');
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t character;
        length = decode_utf8(in + at, size - at, &character);
        if (length && !needs_escape(character)) continue;
        text_append(t, in + copied, at - copied);
        append_escape(t, length ? character : STRAY_BYTES + character);
        length += !length;
        copied = at + length;
    }
    if (copied < size) text_append(t, in + copied, size - copied);
    text_char(t, '"');
}

void append_json_string(text *t, const char *string) {
    append_json_bytes(t, string, strlen(string));
}

char *put_json_float(char *out, double value, float_format format) {
    if (isfinite(value)) return put_shortest_as(out, value, format);
    return stpcpy(out, isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

void append_json_double(text *t, double value) {
    text_commit(t, put_json_float(text_reserve(t, SHORTEST_ROOM), value, DOUBLE_FORMAT));
}
