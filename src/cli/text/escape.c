#include "cli/text/escape.h"

#include "cli/text/memory.h"
#include "core/base/utf8.h"
#include "toolkit/text/printable.h"

static bool is_plain_ascii(uint8_t byte) {
    return byte >= ' ' && byte <= '~';
}

static void append_escape(h5q_textbuf *t, char letter) {
    h5q_text_append(t, (char[]){'\\', letter}, 2);
}

static void append_octal_digits(h5q_textbuf *t, unsigned value) {
    h5q_text_append(
        t,
        (char[]){(char)('0' + (value >> 6 & 7)), (char)('0' + (value >> 3 & 7)), (char)('0' + (value & 7))},
        3);
}

/* h5dump sign-extends a byte above 127 to 32 bits before it prints it in octal. Such bytes come in runs, and
 * the result is the length of the one at the start. */
static size_t append_high_bytes(h5q_textbuf *t, const uint8_t *bytes, size_t size) {
    static const char start[] = "\\37777777";
    enum { LENGTH = sizeof start - 1 + 3 };
    size_t count = 0;
    while (count < size && bytes[count] > INT8_MAX) count++;
    char *out = must_reserve(t, count * LENGTH);
    for (size_t i = 0; i < count; i++, out += LENGTH) {
        memcpy(out, start, sizeof start);
        out[LENGTH - 3] = (char)('4' + (bytes[i] >> 6));
        out[LENGTH - 2] = (char)('0' + (bytes[i] >> 3 & 7));
        out[LENGTH - 1] = (char)('0' + (bytes[i] & 7));
    }
    h5q_text_commit(t, out);
    return count;
}

static void append_special(h5q_textbuf *t, uint8_t byte, escaping mode) {
    char letter = h5q_escape_letter(byte);
    if (!letter) {
        h5q_text_char(t, '\\');
        append_octal_digits(t, byte);
    } else if (mode & ESCAPE_ALL || (mode & ESCAPE_CONTROLS && byte < ' ')) {
        append_escape(t, letter);
    } else {
        h5q_text_char(t, (char)byte);
        if (byte == '\n' || byte == '\r') h5q_text_spaces(t, SPACES_AFTER_LINE_END);
    }
}

/* Append the character beyond ASCII that the bytes start with, if the mode keeps it. Returns its length. */
static size_t keep_character(h5q_textbuf *t, const uint8_t *bytes, size_t size, escaping mode) {
    uint32_t character;
    size_t length = mode & KEEP_UTF8 ? decode_utf8(bytes, size, &character) : 0;
    if (length < 2 || (mode & ESCAPE_CONTROLS && character < 0xa0)) return 0;
    h5q_text_append(t, bytes, length);
    return length;
}

/* Copy the bytes up to the first that may need escaping, and count them. */
static size_t copy_plain_start(char *out, const uint8_t *bytes, size_t size) {
    size_t done = 0;
    for (; done < size && is_plain_ascii(bytes[done]) && bytes[done] != '"' && bytes[done] != '\\'; done++)
        out[done] = (char)bytes[done];
    return done;
}

void append_string_value(h5q_textbuf *t, const uint8_t *bytes, size_t size, escaping mode) {
    for (size_t done = 0; done < size;) {
        size_t plain = copy_plain_start(must_reserve(t, size - done), bytes + done, size - done);
        t->size += plain;
        done += plain;
        if (done == size) break;
        size_t kept = keep_character(t, bytes + done, size - done, mode);
        if (!kept) kept = append_high_bytes(t, bytes + done, mode & KEEP_UTF8 ? 1 : size - done);
        if (!kept) append_special(t, bytes[done], mode);
        done += kept ? kept : 1;
    }
}

/* True if the byte was escaped. */
static bool append_enum_byte(h5q_textbuf *t, uint8_t byte) {
    char letter = (char)(byte == '\'' || byte == '?' ? byte
                         : byte == '\a'              ? 'a'
                         : byte == '\v'              ? 'v'
                                                     : h5q_escape_letter(byte));
    if (letter) {
        append_escape(t, letter);
    } else if (is_plain_ascii(byte)) {
        h5q_text_char(t, (char)byte);
        return false;
    } else {
        h5q_text_char(t, '\\');
        append_octal_digits(t, byte);
    }
    return true;
}

/* h5dump skips the byte after each one that it escapes, which so stays as it is. */
void append_enum_name(h5q_textbuf *t, const char *name, escaping mode) {
    const uint8_t *bytes = (const uint8_t *)name;
    bool skips = !(mode & (ESCAPE_CONTROLS | KEEP_UTF8));
    for (size_t done = 0, size = strlen(name); done < size;) {
        size_t kept = keep_character(t, bytes + done, size - done, mode);
        done += kept;
        if (!kept && append_enum_byte(t, bytes[done++]) && skips && done < size)
            h5q_text_char(t, name[done++]);
    }
}

void append_name(h5q_textbuf *t, const char *name, escaping mode) {
    if (mode & ESCAPE_CONTROLS)
        h5q_append_printable(t, name);
    else
        h5q_text_add(t, name);
}
