#include "cli/ddl/xml/escape.h"

#include "core/base/utf8.h"

/* A parser turns a carriage return into a line feed, and in an attribute any white space into a space. */
#define ALWAYS ['<'] = "&lt;", ['&'] = "&amp;", ['\r'] = "&#13;"
#define ENTITIES ALWAYS, ['>'] = "&gt;", ['\''] = "&apos;"

static const char *const replacements[][UINT8_MAX + 1] = {
    [XML_IN_ATTRIBUTE] = {ENTITIES, ['"'] = "&quot;", ['\t'] = "&#9;", ['\n'] = "&#10;"},
    [XML_IN_ELEMENT] = {ENTITIES, ['"'] = "&quot;"},
    [XML_IN_QUOTES] = {ENTITIES, ['"'] = "\\\"", ['\\'] = "\\\\"},
    [XML_IN_VALUE] = {ALWAYS},
};

/* XML 1.0, section 2.2. */
static bool is_xml_character(uint32_t c) {
    return c < ' ' ? c == '\t' || c == '\n' : c != 0xfffe && c != 0xffff;
}

/* XML allows these as they are, but a terminal might obey them. */
static bool is_high_control(uint32_t c) {
    return c >= 0x7f && c < 0xa0;
}

/* Text may not hold "]]>". */
static bool ends_section(const uint8_t *bytes, size_t at) {
    return bytes[at] == '>' && at >= 2 && bytes[at - 1] == ']' && bytes[at - 2] == ']';
}

/* The number of leading bytes that stand for themselves. */
static size_t plain_length(const uint8_t *bytes, size_t size, xml_place place, escaping mode) {
    size_t at = 0;
    while (at < size && !replacements[place][bytes[at]] && !ends_section(bytes, at)) {
        if (bytes[at] >= ' ' && bytes[at] <= '~') {
            at++;
            continue;
        }
        uint32_t character;
        size_t length = decode_utf8(bytes + at, size - at, &character);
        if (!length || !is_xml_character(character) || (mode & ESCAPE_CONTROLS && is_high_control(character)))
            break;
        at += length;
    }
    return at;
}

static void append_replacement(h5q_textbuf *t, uint8_t byte, xml_place place) {
    const char *replacement = byte == '>' ? "&gt;" : replacements[place][byte];
    const char octal[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                          (char)('0' + (byte & 7)), '\0'};
    h5q_text_add(t, replacement ? replacement : octal);
}

void append_xml(h5q_textbuf *t, const char *bytes, size_t size, xml_place place, escaping mode) {
    for (size_t done = 0; done < size; done++) {
        size_t plain = plain_length((const uint8_t *)bytes + done, size - done, place, mode);
        h5q_text_append(t, bytes + done, plain);
        done += plain;
        if (done < size) append_replacement(t, (uint8_t)bytes[done], place);
    }
}

void escape_xml_from(h5q_textbuf *t, size_t start, escaping mode) {
    size_t size = t->size - start;
    if (!size || plain_length((const uint8_t *)t->data + start, size, XML_IN_VALUE, mode) == size) return;
    h5q_textbuf raw = {0};
    h5q_text_append(&raw, t->data + start, size);
    t->size = start;
    append_xml(t, raw.data, raw.size, XML_IN_VALUE, mode);
    h5q_text_free(&raw);
}
