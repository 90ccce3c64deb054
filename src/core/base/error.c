#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void h5q_set_error(h5q_error *err, h5q_status code, uint64_t offset, const char *format, ...) {
    if (!h5q_ok(err)) return;
    h5q_clear(err)->code = code;
    err->offset = offset;
    va_list args;
    va_start(args, format);
    vsnprintf(err->what, sizeof err->what, format, args);
    va_end(args);
}

bool h5q_fail_because(h5q_error *err, h5q_status code, h5q_cause cause, const char *format, ...) {
    if (!h5q_ok(err)) return false;
    h5q_clear(err)->code = code;
    err->cause = cause;
    va_list args;
    va_start(args, format);
    vsnprintf(err->what, sizeof err->what, format, args);
    va_end(args);
    return false;
}

void h5q_explain(h5q_error *err, const char *format, ...) {
    char words[sizeof err->what / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);
    h5q_error before = *err;
    h5q_set_error(h5q_clear(err), before.code, before.offset, "%s: %s", words, before.what);
    err->cause = before.cause;
    err->system_error = before.system_error;
}

static h5q_cause cause_of_errno(int number) {
    switch (number) {
    case EACCES:
    case EPERM: return H5Q_CAUSE_ACCESS_DENIED;
    case EEXIST: return H5Q_CAUSE_NAME_TAKEN;
    case EROFS: return H5Q_CAUSE_READ_ONLY;
    case ENOSPC:
    case EDQUOT: return H5Q_CAUSE_DISK_FULL;
    case ESTALE: return H5Q_CAUSE_FILE_CHANGED;
    default: return H5Q_CAUSE_OTHER;
    }
}

void h5q_set_system_error(h5q_error *err, int number, uint64_t offset) {
    if (!h5q_ok(err)) return;
    char text[128] = "input or output error";
    strerror_r(number, text, sizeof text);
    h5q_set_error(err, number == ENOENT || number == ENOTDIR ? H5Q_NOT_FOUND : H5Q_IO, offset, "%s", text);
    err->cause = cause_of_errno(number);
    err->system_error = number;
}
