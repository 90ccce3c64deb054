#include "read/warning.h"

#include <stdarg.h>
#include <stdio.h>

void h5q_warn_once(const h5q_array *array, h5q_warning_kind doubt, const char *format, ...) {
    if (atomic_fetch_or(array->warned, 1U << doubt) & 1U << doubt) return;
    h5q_error warning;
    va_list args;
    va_start(args, format);
    vsnprintf(warning.what, sizeof warning.what, format, args);
    va_end(args);
    h5q_warn(array->space, H5Q_NO_ADDRESS, warning.what);
}
