#include "cli/report/report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void complain(const char *format, ...) {
    enum { LONGEST = 4096 };
    text message = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(text_reserve(&message, LONGEST), LONGEST, format, args);
    va_end(args);
    message.size = strlen(message.data);
    print_message(&message);
}

bool finish_output(output *out, const char *name) {
    output_flush(out);
    text_free(&out->buffer);
    if (out->failure && out->failure != EPIPE)
        complain("cannot write to %s: %s", name, strerror(out->failure));
    return !out->failure;
}
