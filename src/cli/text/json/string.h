/* JSON strings and numbers. docs/export.md gives the spelling of what JSON has none for. */
#ifndef H5Q_CLI_TEXT_JSON_STRING_H
#define H5Q_CLI_TEXT_JSON_STRING_H

#include "cli/text/number/shortest.h"
#include "cli/text/text.h"

/* With the quotes. UTF-8 stays as it is, and any other byte XX becomes \udcXX. */
void append_json_bytes(text *t, const void *bytes, size_t size);
void append_json_string(text *t, const char *string);

/* NaN and the infinities are the strings "NaN", "Infinity" and "-Infinity". */
void append_json_double(text *t, double value);
/* The same, into SHORTEST_ROOM bytes. */
char *put_json_float(char *out, double value, float_format format);

#endif
