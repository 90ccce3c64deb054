#include "text/escape.h"

static bool is_plain_ascii(uint8_t byte) {
    return byte >= ' ' && byte <= '~';
}

/* The letter of the byte's C escape, or 0. */
static char escape_letter(uint8_t byte) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    return letters[byte < 128 ? byte : 0];
}

static void append_escape(text *t, char letter) {
    text_append(t, (char[]){'\\', letter}, 2);
}

static void append_octal_digits(text *t, unsigned value) {
    text_append(
        t,
        (char[]){(char)('0' + (value >> 6 & 7)), (char)('0' + (value >> 3 & 7)), (char)('0' + (value & 7))},
        3);
}

/* h5dump sign-extends a byte above 127 to 32 bits before it prints it in octal. */
static void append_signed_octal(text *t, uint8_t byte) {
    text_add(t, byte < 128 ? "\\" : "\\37777777");
    append_octal_digits(t, byte < 128 ? byte : byte | 0400U);
}

static void append_special(text *t, uint8_t byte, escaping mode) {
    char letter = escape_letter(byte);
    if (!letter) {
        append_signed_octal(t, byte);
    } else if (mode == ESCAPE_ALL) {
        append_escape(t, letter);
    } else {
        text_char(t, (char)byte);
        /* h5dump follows a line end with the same 11 spaces at any depth. */
        if (byte == '\n' || byte == '\r') text_spaces(t, 11);
    }
}

void append_string_value(text *t, const uint8_t *bytes, size_t size, escaping mode) {
    for (size_t done = 0; done < size; done++) {
        char *out = text_reserve(t, size - done);
        for (; done < size && is_plain_ascii(bytes[done]) && bytes[done] != '"' && bytes[done] != '\\';
             done++)
            *out++ = (char)bytes[done];
        text_commit(t, out);
        if (done < size) append_special(t, bytes[done], mode);
    }
}

void append_enum_name(text *t, const char *name) {
    for (const uint8_t *p = (const uint8_t *)name; *p; p++) {
        char letter = (char)(*p == '\'' || *p == '?' ? *p
                             : *p == '\a'            ? 'a'
                             : *p == '\v'            ? 'v'
                                                     : escape_letter(*p));
        if (letter) {
            append_escape(t, letter);
        } else if (is_plain_ascii(*p)) {
            text_char(t, (char)*p);
        } else {
            text_char(t, '\\');
            append_octal_digits(t, *p);
        }
    }
}

void append_printable(text *t, const char *string) {
    for (const uint8_t *p = (const uint8_t *)string; *p; p++) {
        bool is_c1_control = p[0] == 0xc2 && p[1] >= 0x80 && p[1] < 0xa0;
        if (is_c1_control)
            text_printf(t, "\\u%04x", *++p);
        else if (*p >= ' ' && *p != 0x7f)
            text_char(t, (char)*p);
        else if (escape_letter(*p))
            append_escape(t, escape_letter(*p));
        else
            text_printf(t, "\\x%02x", *p);
    }
}
