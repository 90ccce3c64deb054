/* Bytes from a file as text. */
#ifndef H5Q_TEXT_ESCAPE_H
#define H5Q_TEXT_ESCAPE_H

#include "text/text.h"

#include <stdbool.h>

typedef enum {
    ESCAPE_FEW, /* h5dump's default: quotes, tabs and line ends stay as they are */
    ESCAPE_ALL  /* as in a C string */
} escaping;

/* The inside of a string value in DDL. */
void append_string_value(text *t, const uint8_t *bytes, size_t size, escaping mode);
/* An enum member's name, where it stands as a value in DDL. */
void append_enum_name(text *t, const char *name);
/* A name or a message for people: control bytes are escaped, so it is one line and cannot steer a terminal.
 */
void append_printable(text *t, const char *string);

#endif
