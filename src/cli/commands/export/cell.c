#include "cli/commands/export/cell.h"

#include "toolkit/text/printable.h"

#include <ctype.h>

static const char *skip_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '+' || *at == '-'));
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && isdigit((unsigned char)*at)) at++;
    return at;
}

/* A decimal number such as -1.5, +.5 or -2e-3. strtod would also take -inf and -0x1f, which spreadsheets run.
 */
static bool is_plain_number(const char *cell, const char *end) {
    const char *digits = skip_sign(cell, end), *at = skip_digits(digits, end);
    bool has_point = at < end && *at == '.';
    if (has_point) at = skip_digits(at + 1, end);
    if (at - digits == has_point) return false;
    if (at == end) return true;
    if (*at != 'e' && *at != 'E') return false;
    const char *exponent = skip_sign(at + 1, end);
    return exponent < end && skip_digits(exponent, end) == end;
}

/* The first characters are those that OWASP lists under "CSV Injection". A plain number has nothing to run,
 * and nor have signs and slashes alone, such as the strand of a gene or the genotype +/-. */
static bool is_formula(const char *cell, const char *end) {
    if (!*cell || !strchr("=+-@\t\r", *cell)) return false;
    const char *at = cell;
    while (at < end && (*at == '+' || *at == '-' || *at == '/')) at++;
    return at != end && !is_plain_number(cell, end);
}

static bool needs_quotes(const char *cell, size_t size, char separator) {
    for (size_t i = 0; i < size; i++)
        if (cell[i] == separator || cell[i] == '"' || cell[i] == '\n' || cell[i] == '\r') return true;
    return false;
}

static void move_out(h5q_textbuf *out, size_t start, h5q_textbuf *scratch) {
    scratch->size = 0;
    h5q_text_append(scratch, out->data + start, out->size - start);
    out->size = start;
}

static void make_printable(h5q_textbuf *out, size_t start, h5q_textbuf *scratch) {
    move_out(out, start, scratch);
    const char *all = h5q_text_string(scratch);
    for (const char *piece = all; piece <= all + scratch->size; piece += strlen(piece) + 1) {
        if (piece > all) h5q_text_add(out, "\\x00");
        h5q_append_printable(out, piece);
    }
}

bool protect_cell(const cell_rules *rules, h5q_textbuf *out, size_t start, h5q_textbuf *scratch) {
    if (start == out->size) return false;
    if (rules->is_terminal) make_printable(out, start, scratch);
    bool gets_apostrophe = !rules->raw_text && is_formula(out->data + start, out->data + out->size);
    bool is_quoted = needs_quotes(out->data + start, out->size - start, rules->separator);
    if (!gets_apostrophe && !is_quoted) return false;
    move_out(out, start, scratch);
    if (is_quoted) h5q_text_char(out, '"');
    if (gets_apostrophe) h5q_text_char(out, '\'');
    for (size_t i = 0; i < scratch->size; i++) {
        if (scratch->data[i] == '"') h5q_text_char(out, '"');
        h5q_text_char(out, scratch->data[i]);
    }
    if (is_quoted) h5q_text_char(out, '"');
    return gets_apostrophe;
}
