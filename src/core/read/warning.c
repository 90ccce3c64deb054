#include "core/read/warning.h"

#include "core/type/padding.h"

#include <stdarg.h>
#include <stdio.h>

enum { STAND_IN_KINDS = 1 << H5Q_MISSING_SOURCE | 1 << H5Q_SHORT_SOURCE | 1 << H5Q_SHORT_RAW_FILE };

bool h5q_has_stand_ins(const h5q_array *array) {
    return *array->warned & STAND_IN_KINDS;
}

void h5q_warn_once(const h5q_array *array, h5q_warning_kind kind, const char *format, ...) {
    if (atomic_fetch_or(array->warned, 1U << kind) & 1U << kind) return;
    h5q_error warning;
    va_list args;
    va_start(args, format);
    vsnprintf(warning.what, sizeof warning.what, format, args);
    va_end(args);
    bool has_stand_ins = STAND_IN_KINDS >> kind & 1;
    h5q_warn_as(array->space, has_stand_ins ? H5Q_NOT_FOUND : H5Q_CORRUPT, H5Q_NO_ADDRESS, warning.what);
}

void h5q_forgo_warning(const h5q_array *array, h5q_warning_kind kind) {
    atomic_fetch_or(array->warned, 1U << kind);
}

void h5q_warn_of_padding(const h5q_array *array, const uint8_t *elements, size_t count) {
    if (*array->warned & 1U << H5Q_DATA_IN_PADDING) return;
    if (h5q_padding_holds_data(array->type, elements, count))
        h5q_warn_once(array, H5Q_DATA_IN_PADDING, "%s", H5Q_PADDING_WARNING);
}
