#include "cli/ddl/parse/scanner.h"

#include "cli/text/memory.h"
#include "cli/text/report.h"
#include "core/base/checked.h"
#include "core/base/utf8.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WINDOW = LONGEST_LOOKAHEAD + (64 << 10), LONGEST_MESSAGE = 1024, LONGEST_QUOTATION = 40 };

static bool is_continuation_byte(int c) {
    return (c & 0xc0) == 0x80;
}

/* ---- Messages ---- */

static uint64_t offset_in_text(const scanner *s) {
    return s->passed + (uint64_t)(s->at - s->window);
}

text_position scan_position(scanner *s) {
    scan_peek(s);
    return (text_position){s->line, offset_in_text(s) - s->line_start + 1};
}

__attribute__((format(printf, 4, 0))) static void
print_at(const scanner *s, text_position at, const char *label, const char *format, va_list arguments) {
    char words[LONGEST_MESSAGE];
    vsnprintf(words, sizeof words, format, arguments);
    h5q_textbuf message = {0};
    h5q_text_printf(&message, "%s:%" PRIu64 ":%" PRIu64 ": %s%s", s->input, at.line, at.column, label, words);
    print_message(&message);
}

bool scan_fail(scanner *s, text_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!s->failed) print_at(s, at, "", format, arguments);
    va_end(arguments);
    s->failed = true;
    return false;
}

void scan_warn(scanner *s, text_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!s->failed) print_at(s, at, "warning: ", format, arguments);
    va_end(arguments);
}

bool scan_expected(scanner *s, const char *format, ...) {
    char expected[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);

    text_position at = scan_position(s);
    int next = scan_peek(s);
    if (next == END_OF_TEXT) return scan_fail(s, at, "expected %s, found the end of the text", expected);
    /* Such as a curly quote, which looks like the right character. */
    uint32_t character;
    if (next > INT8_MAX && decode_utf8((const uint8_t *)s->at, (size_t)(s->end - s->at), &character))
        return scan_fail(s, at, "expected %s, found the character U+%04" PRIX32, expected, character);
    if (next < ' ' || next > '~')
        return scan_fail(s, at, "expected %s, found the byte 0x%02x", expected, next);
    int shown = (int)h5q_min(h5q_max(scan_word_length(s), 1), LONGEST_QUOTATION);
    return scan_fail(s, at, "expected %s, found '%.*s'", expected, shown, s->at);
}

static bool fail_with_file(scanner *s, const char *name, const h5q_error *error) {
    if (!s->failed) report_error(&(reporter){.file = name}, NULL, error);
    s->failed = true;
    return false;
}

bool scan_fail_to_write(scanner *s, text_position at, const h5q_error *error) {
    if (error->code == H5Q_IO || error->code == H5Q_NOMEM) return fail_with_file(s, s->output, error);
    return scan_fail(s, at, "%s", error->what);
}

/* ---- The window ---- */

static void copy_passed_text(scanner *s) {
    h5q_error error;
    uint64_t offset;
    if (!h5q_spool_append(&s->postponed, s->uncopied, (size_t)(s->at - s->uncopied), &offset,
                          h5q_clear(&error)))
        fail_with_file(s, s->output, &error);
}

/* Returns 0 at the end, and after a failure. */
static size_t read_more(scanner *s, char *out, size_t room) {
    h5q_error error;
    h5q_clear(&error);
    if (s->descriptor < 0) {
        size_t size = h5q_min(room, s->unscanned.size);
        if (!h5q_spool_read(&s->postponed, s->unscanned.offset, out, size, &error))
            return fail_with_file(s, s->output, &error);
        s->unscanned.offset += size;
        s->unscanned.size -= size;
        return size;
    }
    ssize_t size = read(s->descriptor, out, room);
    if (size >= 0) return (size_t)size;
    h5q_set_system_error(&error, errno, H5Q_NO_ADDRESS);
    return fail_with_file(s, s->input, &error);
}

void scan_refill(scanner *s, size_t count) {
    assert(count <= LONGEST_LOOKAHEAD);
    if (s->uncopied) {
        copy_passed_text(s);
        s->uncopied = s->window;
    }
    size_t size = (size_t)(s->end - s->at);
    s->passed = offset_in_text(s);
    memmove(s->window, s->at, size);
    while (size < count && !s->is_drained) {
        size_t more = read_more(s, s->window + size, WINDOW - size);
        s->is_drained = more == 0;
        size += more;
    }
    s->window[size] = '\0';
    s->at = s->window;
    s->end = s->window + size;
}

static bool starts_with(const scanner *s, const char *bytes) {
    return strncmp(s->at, bytes, strlen(bytes)) == 0;
}

void start_scanner(scanner *s) {
    s->at = s->end = s->window = must_allocate(WINDOW + 1, 1);
    s->line = 1;
    scan_look_ahead(s, LOOKAHEAD);
    const char *line_end = strchr(s->at, '\n');
    s->has_crlf = line_end && line_end > s->at && line_end[-1] == '\r';

    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(s, byte_order_mark)) {
        s->line_start = strlen(byte_order_mark);
        s->at += s->line_start;
    } else if (starts_with(s, "\xff\xfe") || starts_with(s, "\xfe\xff")) {
        scan_fail(s, (text_position){1, 1},
                  "expected UTF-8, found the byte-order mark of UTF-16; save it as UTF-8");
    } else if (starts_with(s, "\x89HDF")) {
        scan_fail(s, (text_position){1, 1},
                  "expected DDL, found an HDF5 file; 'h5quill dump' prints one as DDL");
    }
}

void free_scanner(scanner *s) {
    h5q_free_spool(&s->postponed);
    free(s->window);
}

void scan_begin_postponing(scanner *s, postponed_block *block) {
    block->at = scan_position(s);
    block->offset = s->postponed.size;
    s->uncopied = s->at;
}

void scan_end_postponing(scanner *s, postponed_block *block) {
    copy_passed_text(s);
    s->uncopied = NULL;
    block->size = s->postponed.size - block->offset;
}

void scan_again(scanner *s, const postponed_block *block) {
    s->descriptor = -1;
    s->unscanned = *block;
    s->at = s->end = s->window;
    s->is_drained = false;
    s->line = block->at.line;
    s->line_start = 0;
    s->passed = block->at.column - 1;
}

/* ---- Characters ---- */

void scan_advance(scanner *s, size_t count) {
    assert(count <= (size_t)(s->end - s->at));
    while (count--) {
        char c = *s->at++;
        if (c == '\n') {
            s->line++;
            s->line_start = offset_in_text(s);
        } else if (is_continuation_byte(c)) {
            s->line_start++;
        }
    }
}

size_t blank_length(const char *at) {
    if (*at == ' ' || *at == '\t') return 1;
    if ((unsigned char)*at <= INT8_MAX) return 0;
    enum { NO_BREAK = 0xa0, EN_QUAD = 0x2000, ZERO_WIDTH = 0x200b, NARROW_NO_BREAK = 0x202f, LONGEST = 3 };
    uint32_t c;
    size_t length = decode_utf8((const uint8_t *)at, strnlen(at, LONGEST), &c);
    return length && (c == NO_BREAK || (c >= EN_QUAD && c <= ZERO_WIDTH) || c == NARROW_NO_BREAK) ? length
                                                                                                  : 0;
}

size_t gap_length(const char *at, bool has_comments) {
    size_t length = 0;
    for (size_t more = 1; more; length += more) {
        if (at[length] == '\r' || at[length] == '\n')
            more = 1;
        else if (at[length] == '#' && has_comments)
            more = strcspn(at + length, "\r\n");
        else
            more = blank_length(at + length);
    }
    return length;
}

static void skip_comment(scanner *s) {
    for (int c; (c = scan_peek_raw(s)) != END_OF_TEXT && c != '\n' && c != '\r';) scan_advance(s, 1);
}

int scan_peek(scanner *s) {
    for (;;) {
        int c = scan_peek_raw(s);
        if (c == ' ' || c == '\t' || c == '\r')
            s->at++;
        else if (c == '\n')
            scan_advance(s, 1);
        else if (c == '#' && !s->keeps_hashes)
            skip_comment(s);
        else if (c > INT8_MAX && blank_length(s->at))
            scan_advance(s, blank_length(s->at));
        else
            return c;
    }
}

bool scan_accept(scanner *s, char symbol) {
    if (scan_peek(s) != symbol) return false;
    s->at++;
    return true;
}

bool scan_expect(scanner *s, char symbol) {
    return scan_accept(s, symbol) || scan_expected(s, "'%c'", symbol);
}

bool scan_accept_brace_before(scanner *s, const char *text) {
    if (scan_peek(s) != '{') return false;
    const char *next = s->at + 1 + gap_length(s->at + 1, true);
    return strncmp(next, text, strlen(text)) == 0 && scan_accept(s, '{');
}

bool scan_next_item(scanner *s, char closer) {
    return scan_accept(s, ',') && scan_peek(s) != closer;
}

bool scan_until(scanner *s, char closer) {
    return !scan_accept(s, closer) && !s->failed;
}

/* ---- Words ---- */

static bool is_in_word(char c) {
    return is_decimal_digit(c) || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || c == '_' || c == '.' ||
           c == '+' || c == '-';
}

size_t scan_word_length(scanner *s) {
    if (scan_peek(s) == END_OF_TEXT) return 0;
    size_t length = 0;
    while (length < LOOKAHEAD && is_in_word(s->at[length])) length++;
    if (length < LOOKAHEAD) return length;
    return scan_fail(s, scan_position(s), "expected a word or a number of fewer than %d characters",
                     LOOKAHEAD);
}

bool scan_is_at(scanner *s, const char *word) {
    return scan_peek(s) == word[0] && starts_with(s, word) && !is_in_word(s->at[strlen(word)]);
}

bool scan_accept_word(scanner *s, const char *word) {
    if (!scan_is_at(s, word)) return false;
    s->at += strlen(word);
    return true;
}

bool scan_expect_word(scanner *s, const char *word) {
    return scan_accept_word(s, word) || scan_expected(s, "%s", word);
}

unsigned scan_choice(scanner *s, const char *const *words, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (words[i] && scan_accept_word(s, words[i])) return i;
    h5q_textbuf list = {0};
    for (unsigned i = 0; i < count; i++) {
        if (!words[i]) continue;
        if (list.size) h5q_text_add(&list, i + 1 < count ? ", " : " or ");
        h5q_text_add(&list, words[i]);
    }
    scan_expected(s, "%s", h5q_text_string(&list));
    h5q_text_free(&list);
    return 0;
}

uint64_t scan_number(scanner *s, uint64_t least, uint64_t most) {
    size_t length = scan_word_length(s);
    if (length && is_decimal_digit(*s->at)) {
        char *end;
        errno = 0;
        uint64_t number = strtoull(s->at, &end, 10);
        if (!errno && end == s->at + length && number >= least && number <= most) {
            s->at = end;
            return number;
        }
    }
    if (least == 0 && most >= H5Q_UNLIMITED - 1)
        scan_expected(s, "a whole number that is not negative and fits in 64 bits");
    else
        scan_expected(s, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return least;
}

unsigned scan_numbers(scanner *s, uint64_t *numbers, bool may_be_unlimited) {
    unsigned count = 0;
    scan_expect(s, '(');
    do {
        if (count == H5Q_MAX_RANK) return scan_expected(s, "at most %d dimensions", H5Q_MAX_RANK);
        bool is_unlimited = may_be_unlimited && scan_accept_word(s, "H5S_UNLIMITED");
        if (may_be_unlimited && !is_unlimited && !is_decimal_digit(scan_peek(s)))
            return scan_expected(s, "a whole number that is not negative, or H5S_UNLIMITED");
        numbers[count++] = is_unlimited ? H5Q_UNLIMITED : scan_number(s, 0, H5Q_UNLIMITED - 1);
    } while (scan_next_item(s, ')'));
    if (!scan_accept(s, ')')) return scan_expected(s, "',' or ')'");
    return count;
}
