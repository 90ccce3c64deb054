/* Stored integers of more than 64 bits, in decimal. */
#ifndef H5Q_TOOLKIT_TEXT_NUMBER_WIDE_INTEGER_H
#define H5Q_TOOLKIT_TEXT_NUMBER_WIDE_INTEGER_H

#include "h5quill.h"
#include "toolkit/text/text.h"

enum { WIDEST_INTEGER = 1024 };

/* The type's precision is at most WIDEST_INTEGER. */
void h5q_append_wide_integer(h5q_textbuf *t, const h5q_type *type, const uint8_t *element);

#endif
