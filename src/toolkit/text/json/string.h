/* JSON strings and numbers. docs/export.md gives the spelling of what JSON has none for. */
#ifndef H5Q_TOOLKIT_TEXT_JSON_STRING_H
#define H5Q_TOOLKIT_TEXT_JSON_STRING_H

#include "toolkit/text/number/shortest.h"
#include "toolkit/text/text.h"

/* With the quotes. UTF-8 stays as it is, and any other byte XX becomes \udcXX. */
void h5q_append_json_bytes(h5q_textbuf *t, const void *bytes, size_t size);
void h5q_append_json_string(h5q_textbuf *t, const char *string);

/* NaN and the infinities are the strings "NaN", "Infinity" and "-Infinity". */
void h5q_append_json_double(h5q_textbuf *t, double value);
/* The same, into SHORTEST_ROOM bytes. */
char *h5q_put_json_float(char *out, double value, float_format format);

#endif
