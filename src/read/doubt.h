/* Warnings about values that can be read, but may not be what their writer meant. */
#ifndef H5Q_READ_DOUBT_H
#define H5Q_READ_DOUBT_H

#include "read/array.h"

typedef enum {
    H5Q_SHORT_CHUNK,
    H5Q_WRONG_ELEMENT_SIZE,
    H5Q_MISSING_SOURCE,
    H5Q_SHORT_SOURCE,
    H5Q_DAMAGED_SOURCE,
    H5Q_SHORT_RAW_FILE,
    H5Q_OTHER_RAW_FILE
} h5q_doubt;

/* Warn, unless the open dataset or one of its virtual sources has raised this doubt already. */
void h5q_raise_doubt(const h5q_array *array, h5q_doubt doubt, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

#endif
