/* A JSON document, written in order into a text. The writer puts in the commas, quotes and escapes.
 *
 * Each call adds one member to the innermost object under `key`, or one item to the innermost list or to the
 * empty document if `key` is NULL. */
#ifndef H5Q_TOOLKIT_TEXT_JSON_WRITER_H
#define H5Q_TOOLKIT_TEXT_JSON_WRITER_H

#include "toolkit/text/text.h"

/* Set the first two fields, and zero the rest. `out` may be emptied between any two calls. */
typedef struct {
    h5q_textbuf *out;
    bool is_spaced; /* a space follows each comma and colon */

    bool needs_comma, needs_line_break;
} h5q_json;

/* `bracket` is '{' or '[', and then '}' or ']'. */
void h5q_json_open(h5q_json *j, const char *key, char bracket);
void h5q_json_close(h5q_json *j, char bracket);
/* Put the next value or closing bracket on a line of its own. */
void h5q_json_break_line(h5q_json *j);

/* Start a value, which the caller then appends to the result as JSON. */
h5q_textbuf *h5q_json_value(h5q_json *j, const char *key);

void h5q_json_null(h5q_json *j, const char *key);
void h5q_json_bool(h5q_json *j, const char *key, bool value);
void h5q_json_unsigned(h5q_json *j, const char *key, uint64_t value);
/* NULL is null. */
void h5q_json_string(h5q_json *j, const char *key, const char *string);
/* A list, such as a shape or an index, in which H5Q_UNLIMITED is null. */
void h5q_json_numbers(h5q_json *j, const char *key, const uint64_t *numbers, size_t count);
/* The list of its dimensions, or null for a null shape. */
void h5q_json_shape(h5q_json *j, const char *key, const h5q_shape *shape);

#endif
