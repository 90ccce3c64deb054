/* Bytes from a file as XML text. Those that XML cannot hold, which are most control characters and all that
 * is not UTF-8, become a backslash and three octal digits. */
#ifndef H5Q_CLI_DDL_XML_ESCAPE_H
#define H5Q_CLI_DDL_XML_ESCAPE_H

#include "cli/text/escape.h"

/* Where the text stands. h5dump spells each differently, and we escape more only where a parser needs it. */
typedef enum {
    XML_IN_ATTRIBUTE,
    XML_IN_ELEMENT,
    XML_IN_QUOTES, /* a string or path that is a whole value */
    XML_IN_VALUE   /* a value that already has the escapes of DDL */
} xml_place;

/* ESCAPE_CONTROLS is the only flag of `mode` that has an effect here. */
void append_xml(h5q_textbuf *t, const char *bytes, size_t size, xml_place place, escaping mode);

/* Escape in place, as XML_IN_VALUE, what `t` holds from `start`. */
void escape_xml_from(h5q_textbuf *t, size_t start, escaping mode);

#endif
