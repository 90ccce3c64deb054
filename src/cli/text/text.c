#include "cli/text/text.h"

#include "cli/text/number/integer.h"
#include "core/base/checked.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void out_of_memory(void) {
    fputs("h5quill: out of memory\n", stderr);
    _Exit(1);
}

void *must_allocate(size_t count, size_t size) {
    void *memory = h5q_mul(count, size) <= PTRDIFF_MAX ? calloc(h5q_max(count * size, 1), 1) : NULL;
    if (!memory) out_of_memory();
    return memory;
}

void *must_reallocate(void *memory, size_t count, size_t size) {
    memory = h5q_mul(count, size) <= PTRDIFF_MAX ? realloc(memory, h5q_max(count * size, 1)) : NULL;
    if (!memory) out_of_memory();
    return memory;
}

void text_grow(text *t, size_t extra) {
    /* Growing copies the whole buffer, so a large request gets room for a slightly larger one after it. */
    size_t needed = h5q_add(t->size, extra);
    t->capacity = h5q_max(h5q_add(needed, needed / 4 + 256), 2 * t->capacity);
    t->data = must_reallocate(t->data, t->capacity, 1);
}

void text_free(text *t) {
    free(t->data);
    *t = (text){0};
}

void text_unsigned(text *t, uint64_t value) {
    text_commit(t, put_unsigned(text_reserve(t, INTEGER_ROOM), value));
}

void text_printf(text *t, const char *format, ...) {
    for (size_t needed = 64;;) {
        char *at = text_reserve(t, needed);
        va_list args;
        va_start(args, format);
        int length = vsnprintf(at, t->capacity - t->size, format, args);
        va_end(args);
        if (length < 0) out_of_memory();
        needed = (size_t)length;
        if (needed < t->capacity - t->size) {
            t->size += needed;
            return;
        }
    }
}
