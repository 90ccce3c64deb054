#include "core/format/message/expect.h"

#include "core/format/object_header.h"

#include <stdarg.h>
#include <stdio.h>

void h5q_warn_of(const h5q_address_space *space, const h5q_cursor *c, const char *format, ...) {
    if (!h5q_ok(c->err)) return;
    h5q_error warning = {.code = H5Q_CORRUPT, .offset = c->origin};
    va_list args;
    va_start(args, format);
    vsnprintf(warning.what, sizeof warning.what, format, args);
    va_end(args);
    h5q_explain(&warning, "%s", c->what);
    h5q_warn(space, warning.offset, warning.what);
}

/* Old writers leave stale bytes in the padding, and some writers reserve room that they fill with zeros. */
bool h5q_has_unread_data(const h5q_cursor *c) {
    if (h5q_left(c) < H5Q_HEADER_1_ALIGNMENT) return false;
    for (size_t i = c->position; i < c->size; i++)
        if (c->bytes[i]) return true;
    return false;
}

void h5q_expect_end(const h5q_address_space *space, const h5q_cursor *c) {
    if (h5q_has_unread_data(c))
        h5q_warn_of(space, c, "the last %zu bytes of its message are unaccounted for", h5q_left(c));
}
