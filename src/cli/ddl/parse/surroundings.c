/* The text around a dump, as when it was copied from a web page, a message or a terminal. */
#include "cli/ddl/parse/parser.h"

#include <inttypes.h>

/* A curly quote counts too, so that the parser names it as the fault. */
static bool is_at_heading(scanner *s) {
    static const char keyword[] = "HDF5", curly_quote[] = "\xe2\x80\x9c";
    if (!scan_is_at(s, keyword)) return false;
    const char *name = s->at + strlen(keyword);
    name += gap_length(name, true);
    return *name == '"' || strncmp(name, curly_quote, strlen(curly_quote)) == 0;
}

/* Pass over the rest of the line, and return its last byte that is not white space. */
static int skip_line(scanner *s) {
    int last = '\n';
    for (int c; (c = scan_peek_raw(s)) != END_OF_TEXT && c != '\n' && c != '\r';) {
        size_t blank = blank_length(s->at);
        if (!blank) last = c;
        scan_advance(s, blank ? blank : 1);
    }
    return last;
}

void skip_text_before_dump(scanner *s) {
    text_position start = scan_position(s);
    uint64_t lines = 0;
    for (; scan_peek(s) != END_OF_TEXT && !is_at_heading(s); lines++) skip_line(s);
    if (lines && scan_peek(s) == END_OF_TEXT)
        scan_fail(s, start, "expected a line that starts with HDF5 and a name in quotes, as a dump does");
    else if (lines)
        scan_warn(s, start, "skipped %" PRIu64 " line%s of text before the line that starts with HDF5", lines,
                  lines == 1 ? "" : "s");
}

static bool is_brace(int c) {
    return c == '{' || c == '}';
}

/* A line that starts or ends with a brace is more DDL, which a brace too many has cut off. It must not be
 * lost. */
void skip_text_after_dump(scanner *s) {
    text_position start = scan_position(s);
    uint64_t lines = 0;
    for (int first; (first = scan_peek(s)) != END_OF_TEXT; lines++) {
        bool is_another_dump = is_at_heading(s);
        if (is_brace(skip_line(s)) || is_brace(first) || is_another_dump)
            scan_fail(s, start,
                      "expected the end of the text after the brace that closes HDF5, but line %" PRIu64
                      " %s",
                      s->line, is_another_dump ? "starts another dump" : "has more braces; is one too many?");
    }
    if (lines)
        scan_warn(s, start, "skipped %" PRIu64 " line%s of text after the last brace", lines,
                  lines == 1 ? "" : "s");
}
