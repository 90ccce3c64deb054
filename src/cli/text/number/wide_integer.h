/* Stored integers of more than 64 bits, in decimal. */
#ifndef H5Q_CLI_TEXT_NUMBER_WIDE_INTEGER_H
#define H5Q_CLI_TEXT_NUMBER_WIDE_INTEGER_H

#include "cli/text/text.h"
#include "h5quill.h"

enum { WIDEST_INTEGER = 1024 };

/* The type's precision is at most WIDEST_INTEGER. */
void append_wide_integer(text *t, const h5q_type *type, const uint8_t *element);

#endif
