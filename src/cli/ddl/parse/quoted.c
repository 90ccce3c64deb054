#include "cli/ddl/parse/quoted.h"

#include "cli/text/escape.h"
#include "toolkit/text/printable.h"

enum { LONGEST_NAME = 1 << 20, OCTAL_DIGITS = 3 };

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static void take_byte(scanner *s, h5q_textbuf *out) {
    h5q_text_char(out, *s->at);
    scan_advance(s, 1);
}

static bool is_at_crlf(const scanner *s) {
    return s->at[0] == '\r' && s->at[1] == '\n';
}

/* Whether the quote at hand can be the closing one, given that the next `length` bytes would then be comments
 * and space. h5dump prints `"5" #2"` for a string with a quote inside, so quotes in those bytes count. */
static bool may_be_comments(scanner *s, size_t length) {
    size_t quotes = 0;
    for (size_t i = 1; i <= length; i++) quotes += s->at[i] == '"';
    if (quotes && quotes % 2 == 0)
        scan_fail(
            s, scan_position(s),
            "expected no quotes in a comment that follows a quote, as it may as well be part of the text");
    return quotes % 2 == 0;
}

/* ---- Names ---- */

static const char *skip_blanks(const char *at) {
    for (size_t length; (length = blank_length(at));) at += length;
    return at;
}

/* A name is followed by punctuation, the end of its line or, after a space, a keyword, a number or a comment.
 * The first releases of h5dump follow the name of a member with its dimensions. */
static bool is_closing_name(scanner *s, bool has_open_quote) {
    enum { SHORTEST_KEYWORD = 4 };
    const char *after = s->at + 1, *next = skip_blanks(after);
    if (!*next || is_one_of(*next, "{});,]\r\n")) return true;
    if (*next == '[') return next[strspn(next, "[]0123456789")] == ';';
    if (next == after) return false;
    if (*next == '#') return !has_open_quote && may_be_comments(s, strcspn(after, "\r\n"));
    bool is_number = is_decimal_digit(next[*next == '-']);
    bool is_keyword = strspn(next, "ABCDEFGHIJKLMNOPQRSTUVWXYZ5_") >= SHORTEST_KEYWORD;
    return is_number || is_keyword || strncmp(next, "undefined ", strlen("undefined ")) == 0;
}

const char *scan_name(scanner *s, h5q_textbuf *out) {
    text_position start = scan_position(s);
    out->size = 0;
    if (!scan_accept(s, '"')) scan_expected(s, "a name in quotes");
    size_t quotes = 0;
    bool has_line_end = false;
    while (!s->failed) {
        int c = scan_peek_raw(s);
        if (c == '"' && is_closing_name(s, quotes % 2)) {
            s->at++;
            break;
        }
        quotes += c == '"';
        has_line_end |= c == '\n';
        /* With both, the name has most likely run into the next statement. */
        if (c == END_OF_TEXT || c == '\0' || (quotes && has_line_end) || out->size == LONGEST_NAME)
            scan_fail(s, start,
                      "expected this name to end with a quote, and '{', ';' or a keyword to follow");
        else if (s->has_crlf && is_at_crlf(s))
            s->at++;
        else
            take_byte(s, out);
    }
    return h5q_text_string(out);
}

/* ---- Strings ---- */

typedef struct {
    size_t length; /* with the backslash; 0 if there is no such escape */
    uint8_t byte;
    bool is_long;
} octal_escape;

/* Where char is signed, h5dump prints a byte above 127 as a number of 32 bits. */
static octal_escape octal_escape_at(const char *backslash) {
    static const char sign_extension[] = "37777777";
    const char *digits = backslash + 1;
    size_t extension = strlen(sign_extension);
    bool is_long = strncmp(digits, sign_extension, extension) == 0 && is_one_of(digits[extension], "67");
    if (is_long) digits += extension;
    unsigned value = 0;
    for (int i = 0; i < OCTAL_DIGITS; i++) {
        if (digits[i] < '0' || digits[i] > '7') return (octal_escape){0};
        value = 8 * value + (unsigned)(digits[i] - '0');
    }
    if (!is_long && value > UINT8_MAX) return (octal_escape){0};
    return (octal_escape){(size_t)(digits - backslash) + OCTAL_DIGITS, (uint8_t)value, is_long};
}

static void take_escape(scanner *s, h5q_textbuf *out) {
    octal_escape octal = octal_escape_at(s->at);
    if (octal.length) {
        h5q_text_char(out, (char)octal.byte);
        s->at += octal.length;
        return;
    }
    for (int byte = 1; byte <= '\\'; byte++) {
        if (!s->at[1] || h5q_escape_letter((uint8_t)byte) != s->at[1]) continue;
        h5q_text_char(out, (char)byte);
        s->at += 2;
        return;
    }
    scan_fail(
        s, scan_position(s),
        "expected one of \\\" \\\\ \\b \\f \\n \\r \\t or three octal digits; was this dumped with -e?");
}

static void take_escaped_string(scanner *s, text_position start, h5q_textbuf *out) {
    for (int c; (c = scan_peek_raw(s)) != '"';) {
        if (c == END_OF_TEXT || c == '\n') {
            scan_fail(s, start, "expected this string to end on its line; was it dumped with -e?");
            return;
        }
        if (c == '\\')
            take_escape(s, out);
        else
            take_byte(s, out);
    }
    s->at++;
}

/* Old releases of h5dump cut a long string into pieces, with `//` after each but the last. Returns the bytes
 * from `after`, the end of one piece, to the quote that opens the next; or 0. With the indentation that
 * h5dump gives to a string's own lines, the same characters are part of a string. */
static size_t continuation_length(const scanner *s, const char *after) {
    const char *at = skip_blanks(after);
    if (strncmp(at, "//", 2) != 0) return 0;
    at = skip_blanks(at + 2);
    at += *at == '\r';
    if (*at != '\n') return 0;
    const char *next = skip_blanks(++at);
    return *next == '"' && (s->is_escaped || next - at != SPACES_AFTER_LINE_END) ? (size_t)(next - after) : 0;
}

/* In the last string of a block, a quote that pairs with an earlier one ends the string only before the
 * block's own brace. That keeps JSON whole, as in {"a": "b", "c": "d"}. */
static bool is_closing_quote(scanner *s, bool is_last, bool has_open_quote) {
    const char *after = s->at + 1;
    if (continuation_length(s, after)) return true;
    size_t gap = gap_length(after, !has_open_quote && !s->keeps_hashes && *after != '#');
    const char *next = after + gap;
    if (is_last && has_open_quote) return gap > 0 && next[0] == '}' && !is_one_of(next[1], "\",");
    return (!*next || is_one_of(*next, ",])}")) && may_be_comments(s, gap);
}

static void take_line_end(scanner *s, text_position start, h5q_textbuf *out) {
    take_byte(s, out);
    for (int i = 0; i < SPACES_AFTER_LINE_END && !s->failed; i++) {
        if (blank_length(s->at) && *s->at != '\t')
            scan_advance(s, blank_length(s->at));
        else
            scan_fail(
                s, start,
                "expected this string to end with a quote and then ',' or a bracket, or its next line to "
                "start with %d spaces; dump and compile with -e to keep strings unambiguous",
                SPACES_AFTER_LINE_END);
    }
}

/* False if the backslash could be read in two ways. */
static bool take_backslash(scanner *s, bool shows_nuls, h5q_textbuf *out) {
    octal_escape octal = octal_escape_at(s->at);
    bool is_printed_so = octal.byte > '~' || (octal.byte < ' ' && !h5q_escape_letter(octal.byte));
    if (!octal.length || !is_printed_so || (octal.byte == 0 && !shows_nuls)) {
        take_byte(s, out);
        return true;
    }
    h5q_text_char(out, (char)octal.byte);
    s->at += octal.length;
    return octal.is_long || octal.byte == 0;
}

static bool take_unescaped_string(scanner *s, text_position start, string_hints hints, h5q_textbuf *out) {
    bool is_certain = true, has_open_quote = false;
    for (int c; (c = scan_peek_raw(s)) != '"' || !is_closing_quote(s, hints.is_last, has_open_quote);) {
        if (c == '"') has_open_quote = !has_open_quote;
        if (c == END_OF_TEXT) return scan_fail(s, start, "expected this string to end with a quote");
        if (is_at_crlf(s))
            s->at++; /* an editor's, as h5dump would have put spaces between the two */
        else if (c == '\n' || c == '\r')
            take_line_end(s, start, out);
        else if (c == '\\')
            is_certain &= take_backslash(s, hints.shows_nuls, out);
        else
            take_byte(s, out);
    }
    s->at++;
    return is_certain;
}

bool scan_string(scanner *s, string_hints hints, h5q_textbuf *out) {
    text_position start = scan_position(s);
    out->size = 0;
    if (!scan_accept(s, '"')) return scan_expected(s, "a string in quotes");
    for (bool is_certain = true;;) {
        if (s->is_escaped)
            take_escaped_string(s, start, out);
        else
            is_certain &= take_unescaped_string(s, start, hints, out);
        size_t joint = s->failed ? 0 : continuation_length(s, s->at);
        if (!joint) return is_certain;
        scan_advance(s, joint + 1);
    }
}

/* ---- Whole blocks ---- */

void skip_rest_of_block(scanner *s) {
    h5q_textbuf ignored = {0};
    bool is_before_value = true; /* so a quote opens a string, and not a name */
    for (uint64_t depth = 1; depth > 0 && !s->failed;) {
        size_t length = scan_word_length(s);
        int c = scan_peek(s);
        bool leads_to_value = is_one_of((char)c, "{[(,:") || scan_is_at(s, "VALUE");
        if (c == END_OF_TEXT)
            scan_expected(s, "'}'");
        else if (c == '"' && is_before_value)
            scan_string(s, (string_hints){0}, &ignored);
        else if (c == '"')
            scan_name(s, &ignored);
        else if (length)
            s->at += length;
        else
            scan_advance(s, c == '\\' && s->at[1] ? 2 : 1); /* an enum's name may hold an escaped quote */
        /* Inside the name of an enum's member, or a path without quotes, '#' starts no comment. */
        while (!is_one_of((char)c, "{}[](),;\"") && scan_peek_raw(s) == '#') s->at++;
        if (c == '{') depth++;
        if (c == '}') depth--;
        is_before_value = leads_to_value;
    }
    h5q_text_free(&ignored);
}

void skip_block(scanner *s) {
    if (scan_expect(s, '{')) skip_rest_of_block(s);
}

void postpone_block(scanner *s, postponed_block *block) {
    scan_begin_postponing(s, block);
    skip_block(s);
    scan_end_postponing(s, block);
}
