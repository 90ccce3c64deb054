/* Bytes from a file as h5dump spells them. */
#ifndef H5Q_CLI_TEXT_ESCAPE_H
#define H5Q_CLI_TEXT_ESCAPE_H

#include "toolkit/text/text.h"

#include <stdbool.h>

/* A set of the flags below. With none, quotes, tabs and line ends stay as they are, as h5dump leaves them. */
typedef unsigned escaping;

enum {
    ESCAPE_FEW = 0,
    ESCAPE_ALL = 1,      /* as in a C string */
    ESCAPE_CONTROLS = 2, /* for a terminal */
    KEEP_UTF8 = 4
};

/* Unless it escapes it, h5dump follows a line end in a string with these at any depth. */
enum { SPACES_AFTER_LINE_END = 11 };

/* The inside of a string value in DDL. */
void append_string_value(h5q_textbuf *t, const uint8_t *bytes, size_t size, escaping mode);
/* An enum member's name, where it stands as a value in DDL. */
void append_enum_name(h5q_textbuf *t, const char *name, escaping mode);
/* Any other name in DDL. Only a terminal makes it differ from the file's. */
void append_name(h5q_textbuf *t, const char *name, escaping mode);

#endif
