#include "toolkit/text/json/writer.h"

#include "toolkit/text/json/string.h"

h5q_textbuf *h5q_json_value(h5q_json *j, const char *key) {
    if (j->needs_comma) h5q_text_char(j->out, ',');
    if (j->needs_line_break) h5q_text_char(j->out, '\n');
    if (j->is_spaced && (j->needs_comma || j->needs_line_break)) h5q_text_char(j->out, ' ');
    j->needs_comma = true;
    j->needs_line_break = false;
    if (key) {
        h5q_append_json_string(j->out, key);
        h5q_text_add(j->out, j->is_spaced ? ": " : ":");
    }
    return j->out;
}

void h5q_json_open(h5q_json *j, const char *key, char bracket) {
    h5q_text_char(h5q_json_value(j, key), bracket);
    j->needs_comma = false;
}

void h5q_json_close(h5q_json *j, char bracket) {
    if (j->needs_line_break) h5q_text_char(j->out, '\n');
    h5q_text_char(j->out, bracket);
    j->needs_comma = true;
    j->needs_line_break = false;
}

void h5q_json_break_line(h5q_json *j) {
    j->needs_line_break = true;
}

void h5q_json_null(h5q_json *j, const char *key) {
    h5q_text_add(h5q_json_value(j, key), "null");
}

void h5q_json_bool(h5q_json *j, const char *key, bool value) {
    h5q_text_add(h5q_json_value(j, key), value ? "true" : "false");
}

void h5q_json_unsigned(h5q_json *j, const char *key, uint64_t value) {
    h5q_text_unsigned(h5q_json_value(j, key), value);
}

void h5q_json_string(h5q_json *j, const char *key, const char *string) {
    if (string)
        h5q_append_json_string(h5q_json_value(j, key), string);
    else
        h5q_json_null(j, key);
}

void h5q_json_numbers(h5q_json *j, const char *key, const uint64_t *numbers, size_t count) {
    h5q_json_open(j, key, '[');
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == H5Q_UNLIMITED)
            h5q_json_null(j, NULL);
        else
            h5q_json_unsigned(j, NULL, numbers[i]);
    h5q_json_close(j, ']');
}

void h5q_json_shape(h5q_json *j, const char *key, const h5q_shape *shape) {
    if (shape->is_null)
        h5q_json_null(j, key);
    else
        h5q_json_numbers(j, key, shape->dims, shape->rank);
}
