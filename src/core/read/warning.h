/* Warnings about values that can be read, but may not be what their writer meant. */
#ifndef H5Q_CORE_READ_WARNING_H
#define H5Q_CORE_READ_WARNING_H

#include "core/read/array.h"

typedef enum {
    H5Q_SHORT_CHUNK,
    H5Q_LEFTOVERS_IN_CHUNK,
    H5Q_WRONG_ELEMENT_SIZE,
    H5Q_MISSING_SOURCE,
    H5Q_SHORT_SOURCE,
    H5Q_DAMAGED_SOURCE,
    H5Q_DENIED_SOURCE,
    H5Q_SHORT_RAW_FILE,
    H5Q_OTHER_RAW_FILE,
    H5Q_DATA_IN_PADDING,
    H5Q_FLAWED_HEAP,
    H5Q_NO_HEAP_OBJECT
} h5q_warning_kind;

/* Warn, unless the open dataset or one of its virtual sources has raised this kind already. */
void h5q_warn_once(const h5q_array *array, h5q_warning_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Whether any read of the open dataset gave the fill value or zeros for values that another file lacks. */
bool h5q_has_stand_ins(const h5q_array *array);

/* Count this kind as raised. */
void h5q_forgo_warning(const h5q_array *array, h5q_warning_kind kind);

/* Warn if some stored elements have data outside their precision. Ask h5q_has_padding first. */
void h5q_warn_of_padding(const h5q_array *array, const uint8_t *elements, size_t count);

#endif
