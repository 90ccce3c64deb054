/* Bytes from a file as text for people. */
#ifndef H5Q_TOOLKIT_TEXT_PRINTABLE_H
#define H5Q_TOOLKIT_TEXT_PRINTABLE_H

#include "toolkit/text/text.h"

/* The letter of the byte's C escape, or 0. */
char h5q_escape_letter(uint8_t byte);

/* Control bytes are escaped, so a name or a message stays one line and cannot steer a terminal. */
void h5q_append_printable(h5q_textbuf *t, const char *string);

#endif
