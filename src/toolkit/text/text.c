#include "toolkit/text/text.h"

#include "core/base/checked.h"
#include "toolkit/text/number/integer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void (*h5q_on_text_failure)(void);

void h5q_text_fail(h5q_textbuf *t) {
    if (h5q_on_text_failure) h5q_on_text_failure();
    t->has_failed = true;
}

bool h5q_text_is_whole(const h5q_textbuf *t, h5q_error *err) {
    return !t->has_failed || h5q_fail(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory");
}

bool h5q_text_grow(h5q_textbuf *t, size_t extra) {
    /* Growing copies the whole buffer, so a large request gets room for a slightly larger one after it. */
    uint64_t needed = h5q_add(t->size, extra);
    uint64_t capacity = h5q_max(h5q_add(needed, needed / 4 + 256), 2 * t->capacity);
    char *data = capacity <= PTRDIFF_MAX ? realloc(t->data, capacity) : NULL;
    if (!data) {
        h5q_text_fail(t);
        return false;
    }
    t->data = data;
    t->capacity = capacity;
    return true;
}

void h5q_text_free(h5q_textbuf *t) {
    free(t->data);
    *t = (h5q_textbuf){0};
}

void h5q_text_join(h5q_textbuf *t, const h5q_textbuf *part) {
    h5q_text_append(t, part->data, part->size);
    t->has_failed |= part->has_failed;
}

void h5q_text_unsigned(h5q_textbuf *t, uint64_t value) {
    if (h5q_text_make_room(t, INTEGER_ROOM)) h5q_text_commit(t, put_unsigned(h5q_text_end(t), value));
}

void h5q_text_printf(h5q_textbuf *t, const char *format, ...) {
    for (size_t needed = 64; h5q_text_make_room(t, needed);) {
        va_list args;
        va_start(args, format);
        int length = vsnprintf(h5q_text_end(t), t->capacity - t->size, format, args);
        va_end(args);
        if (length < 0) {
            h5q_text_fail(t);
            return;
        }
        needed = (size_t)length;
        if (needed < t->capacity - t->size) {
            t->size += needed;
            return;
        }
    }
}
