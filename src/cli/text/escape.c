#include "cli/text/escape.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/base/utf8.h"
#include "toolkit/text/printable.h"

#include <assert.h>
#include <pthread.h>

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

static void append_byte(h5q_textbuf *t, uint8_t byte, escaping mode) {
    char letter = h5q_escape_letter(byte);
    if (byte > INT8_MAX) {
        /* h5dump sign-extends the byte to 32 bits before it prints it in octal. */
        h5q_text_add(t, "\\37777777");
        append_octal_digits(t, byte | 0400U);
    } else if (!letter && is_plain_ascii(byte)) {
        h5q_text_char(t, (char)byte);
    } else if (!letter) {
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

/* The text of one byte. Copying it whole needs no branch on the kind of byte, which is hard to predict. */
typedef struct {
    char text[15];
    uint8_t length;
} spelled_byte;

enum { BYTE_MODES = (ESCAPE_ALL | ESCAPE_CONTROLS) + 1 };
static spelled_byte spelled_bytes[BYTE_MODES][UINT8_MAX + 1];

static void spell_all_bytes(void) {
    h5q_textbuf t = {0};
    for (escaping mode = 0; mode < BYTE_MODES; mode++)
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++, t.size = 0) {
            spelled_byte *spelled = &spelled_bytes[mode][byte];
            append_byte(&t, (uint8_t)byte, mode);
            assert(t.data && t.size <= sizeof spelled->text);
            memcpy(spelled->text, t.data, t.size);
            spelled->length = (uint8_t)t.size;
        }
    h5q_text_free(&t);
}

void append_string_value(h5q_textbuf *t, const uint8_t *bytes, size_t size, escaping mode) {
    enum { AT_ONCE = 1024 };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, spell_all_bytes);
    const spelled_byte *table = spelled_bytes[mode & (BYTE_MODES - 1)];
    for (size_t done = 0; done < size;) {
        size_t kept = bytes[done] > INT8_MAX ? keep_character(t, bytes + done, size - done, mode) : 0;
        done += kept;
        if (kept) continue;
        size_t end = h5q_min(size, done + (mode & KEEP_UTF8 ? 1 : AT_ONCE));
        char *out = must_reserve(t, (end - done) * sizeof *table);
        for (; done < end; done++) {
            const spelled_byte *spelled = &table[bytes[done]];
            memcpy(out, spelled, sizeof *spelled);
            out += spelled->length;
        }
        h5q_text_commit(t, out);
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
