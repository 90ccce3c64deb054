/* Names and strings in quotes. h5dump escapes nothing in a name, and without -e no quote in a string, so
 * only what follows a quote tells whether it is the closing one. */
#ifndef H5Q_CLI_DDL_PARSE_QUOTED_H
#define H5Q_CLI_DDL_PARSE_QUOTED_H

#include "cli/ddl/parse/scanner.h"

/* Replace `out` by a name, path, tag or comment, and return that as a C string. */
const char *scan_name(scanner *s, h5q_textbuf *out);

/* What helps to read a string that was dumped without -e. */
typedef struct {
    bool shows_nuls; /* h5dump would print a NUL rather than stop at it */
    bool is_last;    /* the closing brace of DATA comes next */
} string_hints;

/* Replace `out` by the bytes of a string value. False if there is an octal escape that might as well be a
 * backslash and digits of the string: without -e, h5dump prints both alike. It is then taken as an escape. */
bool scan_string(scanner *s, string_hints hints, h5q_textbuf *out);

/* Pass over anything up to and including the brace that closes the present block. */
void skip_rest_of_block(scanner *s);
void skip_block(scanner *s);
void postpone_block(scanner *s, postponed_block *block);

#endif
