#include "toolkit/change/literal.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"

typedef struct {
    const char *at;
    h5q_literal *literal;
    bool has_dims[H5Q_MAX_RANK];
    const char *problem; /* of JSON that is well-formed */
    h5q_error *err;
} parser;

/* These return false at the first byte that is not JSON. */

static bool take(parser *p, const char *word) {
    p->at += strspn(p->at, " \t\r\n");
    bool is_there = strncmp(p->at, word, strlen(word)) == 0;
    if (is_there) p->at += strlen(word);
    return is_there;
}

static bool take_digits(parser *p) {
    size_t count = strspn(p->at, DIGITS);
    p->at += count;
    return count > 0;
}

static bool take_number(parser *p, h5q_literal_kind *kind) {
    *kind = H5Q_REAL_LITERAL;
    if (take(p, "NaN") || take(p, "Infinity") || take(p, "-Infinity")) return true;
    if (*p->at == '-') p->at++;
    /* A leading zero, as in 007, marks a name rather than a number. */
    if ((p->at[0] == '0' && isdigit((unsigned char)p->at[1])) || !take_digits(p)) return false;
    const char *end_of_digits = p->at;
    if (*p->at == '.' && (p->at++, !take_digits(p))) return false;
    if (*p->at == 'e' || *p->at == 'E') {
        p->at += 1 + (p->at[1] == '-' || p->at[1] == '+');
        if (!take_digits(p)) return false;
    }
    if (p->at == end_of_digits) *kind = H5Q_INTEGER_LITERAL;
    return true;
}

static bool take_code_unit(parser *p, uint32_t *unit) {
    enum { HEX_DIGITS = 4 };
    if (strspn(p->at, DIGITS "abcdefABCDEF") < HEX_DIGITS) return false;
    char digits[HEX_DIGITS + 1] = {0};
    *unit = (uint32_t)strtoul(memcpy(digits, p->at, HEX_DIGITS), NULL, 16);
    p->at += HEX_DIGITS;
    return true;
}

/* What follows \u, which may be the first half of a surrogate pair, as UTF-8. */
static bool take_code_point(parser *p, char **out) {
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_SIZE = 0x400, FIRST_PAIRED = 0x10000 };
    uint32_t code, low;
    if (!take_code_unit(p, &code) || code == 0 || code - LOW_HALF < HALF_SIZE) return false;
    if (code - HIGH_HALF < HALF_SIZE) {
        if (!take(p, "\\u") || !take_code_unit(p, &low) || low - LOW_HALF >= HALF_SIZE) return false;
        code = FIRST_PAIRED + (code - HIGH_HALF) * HALF_SIZE + (low - LOW_HALF);
    }
    static const uint8_t first_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED);
    *(*out)++ = (char)(first_bytes[more] | code >> 6 * more);
    while (more--) *(*out)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

/* The opening quote has been taken. */
static bool take_string(parser *p, h5q_text *text) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    size_t most = 0;
    while (p->at[most] && p->at[most] != '"') most += p->at[most] == '\\' && p->at[most + 1] ? 2 : 1;
    char *start = h5q_arena_array(&p->literal->arena, most + 1, 1, p->err), *out = start;
    while (start && *p->at != '"') {
        if (!*p->at) return false;
        if (*p->at++ != '\\') {
            *out++ = p->at[-1];
            continue;
        }
        const char *escape = *p->at ? strchr(escapes, *p->at) : NULL;
        if (escape) *out++ = meanings[escape - escapes];
        if (!escape && *p->at != 'u') return false;
        p->at++;
        if (!escape && !take_code_point(p, &out)) return false;
    }
    *text = (h5q_text){start, (size_t)(out - start)};
    return start && take(p, "\"");
}

static bool take_item(parser *p, unsigned depth) {
    h5q_literal *literal = p->literal;
    h5q_literal_kind kind = H5Q_TEXT_LITERAL;
    h5q_text item;
    if (take(p, "\"")) {
        if (!take_string(p, &item)) return false;
    } else {
        const char *start = p->at;
        kind = H5Q_BOOLEAN_LITERAL;
        if (!take(p, "true") && !take(p, "false") && !take_number(p, &kind)) return false;
        item.length = (size_t)(p->at - start);
        item.bytes = h5q_arena_copy(&literal->arena, start, item.length, p->err);
    }
    if (depth != literal->rank) p->problem = "the list's rows differ in depth";
    if (literal->items.count == 0 || (kind <= H5Q_REAL_LITERAL && literal->kind == H5Q_INTEGER_LITERAL))
        literal->kind = kind;
    else if (kind != literal->kind && !(kind == H5Q_INTEGER_LITERAL && literal->kind == H5Q_REAL_LITERAL))
        p->problem = "a list must hold only numbers, only strings or only booleans";
    return h5q_ok(p->err) && h5q_vector_add(&literal->items, &item, sizeof item, p->err);
}

static bool take_value(parser *p, unsigned depth) {
    h5q_literal *literal = p->literal;
    if (!take(p, "[")) return take_item(p, depth);
    if (depth == H5Q_MAX_RANK) return false;
    if (depth >= literal->rank && literal->items.count) p->problem = "the list's rows differ in depth";
    if (depth >= literal->rank) literal->rank = depth + 1;
    uint64_t count = 0;
    for (; !take(p, "]"); count++)
        if ((count && !take(p, ",")) || !take_value(p, depth + 1)) return false;
    if (p->has_dims[depth] && literal->dims[depth] != count) p->problem = "the list's rows differ in length";
    p->has_dims[depth] = true;
    literal->dims[depth] = count;
    return true;
}

bool h5q_take_as_text(const char *text, h5q_literal *literal, h5q_error *err) {
    literal->kind = H5Q_TEXT_LITERAL;
    literal->rank = 0;
    literal->items.count = 0;
    return h5q_vector_add(&literal->items, &(h5q_text){text, strlen(text)}, sizeof(h5q_text), err);
}

bool h5q_parse_literal(const char *text, h5q_literal *literal, h5q_error *err) {
    *literal = (h5q_literal){.kind = H5Q_REAL_LITERAL, .arena.budget = UINT64_MAX};
    parser p = {.at = text, .literal = literal, .err = err};
    if (!take_value(&p, 0) || !take(&p, "") || *p.at)
        return h5q_ok(err) && h5q_take_as_text(text, literal, err);
    return !p.problem || h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", p.problem);
}

void h5q_free_literal(h5q_literal *literal) {
    h5q_vector_free(&literal->items);
    h5q_arena_free(&literal->arena);
}
