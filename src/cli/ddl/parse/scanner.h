/* DDL text, read through a window of fixed size.
 *
 * There are no tokens, because what a character means depends on the datatype: the name of an enum's member
 * has no quotes, and may hold anything. The parser asks for what it expects instead. Each call first passes
 * over white space and comments. The first failure is printed and sticks; from then on the text seems to have
 * ended. */
#ifndef H5Q_CLI_DDL_PARSE_SCANNER_H
#define H5Q_CLI_DDL_PARSE_SCANNER_H

#include "core/write/spool.h"
#include "toolkit/text/text.h"

enum {
    END_OF_TEXT = -1,
    LOOKAHEAD = 8 << 10, /* room for the largest long double without an exponent */
    LONGEST_LOOKAHEAD = 320 << 10
};

/* Lines and columns count from 1. A column is a character of UTF-8, not a byte. */
typedef struct {
    uint64_t line, column;
} text_position;

/* A block that was set aside, to be parsed once the whole text is known. Its size is 0 if there is none. */
typedef struct {
    text_position at;
    uint64_t offset, size;
} postponed_block;

typedef struct {
    const char *input, *output; /* their names, for messages */
    int descriptor;
    bool is_escaped;   /* strings are as dump -e prints them */
    bool has_crlf;     /* the first line ends as on Windows */
    bool keeps_hashes; /* for now, '#' starts no comment, since a name without quotes may start so */
    bool failed;

    char *window;
    const char *at, *end; /* a NUL stands at the end */
    bool is_drained;      /* nothing follows the window */
    uint64_t passed;      /* bytes before the window */
    uint64_t line, line_start;

    h5q_spool postponed;
    const char *uncopied;      /* while a block is being set aside, where the rest of it starts */
    postponed_block unscanned; /* while one is read again, what is not yet in the window */
} scanner;

/* The names, the descriptor, `is_escaped` and the spool must be set, and the rest zero. */
void start_scanner(scanner *s);
void free_scanner(scanner *s);

/* ---- Messages. The failures all return false. ---- */

text_position scan_position(scanner *s);
bool scan_fail(scanner *s, text_position at, const char *format, ...) __attribute__((format(printf, 3, 4)));
void scan_warn(scanner *s, text_position at, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* "expected ..., found ...", about what comes next. */
bool scan_expected(scanner *s, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* A failure of the writer. If it refuses what the text describes, that is reported at `at`. */
bool scan_fail_to_write(scanner *s, text_position at, const h5q_error *error);

/* ---- Characters ---- */

/* Have `count` bytes in the window from `at` on, or else all that are left. This may move the bytes, so
 * pointers into the window go stale. */
void scan_refill(scanner *s, size_t count);

static inline void scan_look_ahead(scanner *s, size_t count) {
    if ((size_t)(s->end - s->at) < count && !s->is_drained) scan_refill(s, count);
}

/* The next byte or END_OF_TEXT, with LOOKAHEAD bytes in the window. Only scan_peek passes over space. */
static inline int scan_peek_raw(scanner *s) {
    scan_look_ahead(s, LOOKAHEAD);
    return s->failed || s->at == s->end ? END_OF_TEXT : (unsigned char)*s->at;
}

int scan_peek(scanner *s);
/* The bytes of the space or tab at `at`, or 0. The no-break and other spaces of web pages count as spaces. */
size_t blank_length(const char *at);
/* The bytes of white space from `at` on, over any number of lines, and with the comments if asked. */
size_t gap_length(const char *at, bool has_comments);
/* Pass over bytes that are in the window, counting lines and columns. */
void scan_advance(scanner *s, size_t count);

bool scan_accept(scanner *s, char symbol);
bool scan_expect(scanner *s, char symbol);
/* Pass over an opening brace, if `text` follows it. */
bool scan_accept_brace_before(scanner *s, const char *text);
/* After an item of a list: pass over a comma, and tell whether another item follows rather than `closer`. */
bool scan_next_item(scanner *s, char closer);
/* For a loop over the items of a block: false once `closer` has been passed, or after a failure. */
bool scan_until(scanner *s, char closer);

static inline bool is_decimal_digit(int c) {
    return c >= '0' && c <= '9';
}

/* ---- Words: runs of letters, digits and "_.+-" ---- */

size_t scan_word_length(scanner *s);
bool scan_is_at(scanner *s, const char *word);
bool scan_accept_word(scanner *s, const char *word);
bool scan_expect_word(scanner *s, const char *word);
/* The index of the next word among `count`, of which some may be NULL. 0 after a failure. */
unsigned scan_choice(scanner *s, const char *const *words, unsigned count);

/* A whole number from `least` to `most`. `least` after a failure. */
uint64_t scan_number(scanner *s, uint64_t least, uint64_t most);
/* A list such as "(2, 3)", of up to H5Q_MAX_RANK numbers. Returns their count, which is 0 after a failure. */
unsigned scan_numbers(scanner *s, uint64_t *numbers, bool may_be_unlimited);

/* ---- Postponed blocks ---- */

/* The text that is scanned between these two calls is set aside. */
void scan_begin_postponing(scanner *s, postponed_block *block);
void scan_end_postponing(scanner *s, postponed_block *block);
/* Scan a block that was set aside, in place of whatever is left. */
void scan_again(scanner *s, const postponed_block *block);

#endif
