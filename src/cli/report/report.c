#include "cli/report/report.h"

#include "toolkit/text/printable.h"

#include "cli/text/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

void complain(const char *format, ...) {
    enum { LONGEST = 4096 };
    h5q_textbuf message = {0};
    va_list args;
    va_start(args, format);
    vsnprintf(must_reserve(&message, LONGEST), LONGEST, format, args);
    va_end(args);
    message.size = strlen(message.data);
    print_message(&message);
}

bool finish_output(output *out, const char *name) {
    output_flush(out);
    h5q_text_free(&out->buffer);
    if (out->failure && out->failure != EPIPE)
        complain("cannot write to %s: %s", name, strerror(out->failure));
    return !out->failure;
}

void append_sizes_of_copy(h5q_textbuf *t, const char *input, uint64_t input_size, const char *copy) {
    h5q_text_printf(t, "%s has ", input);
    h5q_append_size(t, input_size);
    struct stat status;
    if (stat(copy, &status) != 0) return;
    h5q_text_printf(t, ", and %s has ", copy);
    h5q_append_size(t, (uint64_t)status.st_size);
}
