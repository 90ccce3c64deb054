#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void h5q_set_error(h5q_error *err, h5q_status code, uint64_t offset, const char *format, ...) {
    if (!h5q_ok(err)) return;
    err->code = code;
    err->offset = offset;
    va_list args;
    va_start(args, format);
    vsnprintf(err->what, sizeof err->what, format, args);
    va_end(args);
}

void h5q_explain(h5q_error *err, const char *format, ...) {
    char words[sizeof err->what / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);
    h5q_error cause = *err;
    h5q_set_error(h5q_clear(err), cause.code, cause.offset, "%s: %s", words, cause.what);
}

void h5q_set_system_error(h5q_error *err, int number, uint64_t offset) {
    char text[128] = "input or output error";
    strerror_r(number, text, sizeof text);
    h5q_set_error(err, number == ENOENT || number == ENOTDIR ? H5Q_NOT_FOUND : H5Q_IO, offset, "%s", text);
}
