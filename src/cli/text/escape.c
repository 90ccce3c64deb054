#include "cli/text/escape.h"

#include "core/base/utf8.h"

static bool is_plain_ascii(uint8_t byte) {
    return byte >= ' ' && byte <= '~';
}

char escape_letter(uint8_t byte) {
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
    if (byte < 128)
        text_char(t, '\\');
    else
        text_add(t, "\\37777777");
    append_octal_digits(t, byte < 128 ? byte : byte | 0400U);
}

static void append_special(text *t, uint8_t byte, escaping mode) {
    char letter = escape_letter(byte);
    if (!letter) {
        append_signed_octal(t, byte);
    } else if (mode & ESCAPE_ALL || (mode & ESCAPE_CONTROLS && byte < ' ')) {
        append_escape(t, letter);
    } else {
        text_char(t, (char)byte);
        if (byte == '\n' || byte == '\r') text_spaces(t, SPACES_AFTER_LINE_END);
    }
}

/* Append the character beyond ASCII that the bytes start with, if the mode keeps it. Returns its length. */
static size_t keep_character(text *t, const uint8_t *bytes, size_t size, escaping mode) {
    uint32_t character;
    size_t length = mode & KEEP_UTF8 ? decode_utf8(bytes, size, &character) : 0;
    if (length < 2 || (mode & ESCAPE_CONTROLS && character < 0xa0)) return 0;
    text_append(t, bytes, length);
    return length;
}

/* Copy the bytes up to the first that may need escaping, and count them. */
static size_t copy_plain_start(char *out, const uint8_t *bytes, size_t size) {
    size_t done = 0;
    for (; done < size && is_plain_ascii(bytes[done]) && bytes[done] != '"' && bytes[done] != '\\'; done++)
        out[done] = (char)bytes[done];
    return done;
}

void append_string_value(text *t, const uint8_t *bytes, size_t size, escaping mode) {
    for (size_t done = 0; done < size;) {
        size_t plain = copy_plain_start(text_reserve(t, size - done), bytes + done, size - done);
        t->size += plain;
        done += plain;
        if (done == size) break;
        size_t kept = keep_character(t, bytes + done, size - done, mode);
        if (!kept) append_special(t, bytes[done], mode);
        done += kept ? kept : 1;
    }
}

/* True if the byte was escaped. */
static bool append_enum_byte(text *t, uint8_t byte) {
    char letter = (char)(byte == '\'' || byte == '?' ? byte
                         : byte == '\a'              ? 'a'
                         : byte == '\v'              ? 'v'
                                                     : escape_letter(byte));
    if (letter) {
        append_escape(t, letter);
    } else if (is_plain_ascii(byte)) {
        text_char(t, (char)byte);
        return false;
    } else {
        text_char(t, '\\');
        append_octal_digits(t, byte);
    }
    return true;
}

/* h5dump skips the byte after each one that it escapes, which so stays as it is. */
void append_enum_name(text *t, const char *name, escaping mode) {
    const uint8_t *bytes = (const uint8_t *)name;
    bool skips = !(mode & (ESCAPE_CONTROLS | KEEP_UTF8));
    for (size_t done = 0, size = strlen(name); done < size;) {
        size_t kept = keep_character(t, bytes + done, size - done, mode);
        done += kept;
        if (!kept && append_enum_byte(t, bytes[done++]) && skips && done < size) text_char(t, name[done++]);
    }
}

void append_name(text *t, const char *name, escaping mode) {
    if (mode & ESCAPE_CONTROLS)
        append_printable(t, name);
    else
        text_add(t, name);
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
