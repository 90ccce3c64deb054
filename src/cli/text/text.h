/* A growing piece of text. Unlike the library, the program ends with a message when memory runs out. */
#ifndef H5Q_CLI_TEXT_TEXT_H
#define H5Q_CLI_TEXT_TEXT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed memory for `count` items. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_reallocate(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
_Noreturn void out_of_memory(void);

/* Zero before first use. Not terminated unless text_string is called. */
typedef struct {
    char *data;
    size_t size, capacity;
} text;

void text_grow(text *t, size_t extra);
void text_free(text *t);

/* Where to write up to `extra` more bytes; text_commit then takes the position after them. */
static inline char *text_reserve(text *t, size_t extra) {
    if (extra >= t->capacity - t->size) text_grow(t, extra);
    return t->data + t->size;
}

static inline void text_commit(text *t, const char *end) {
    t->size = (size_t)(end - t->data);
}

static inline void text_append(text *t, const void *bytes, size_t size) {
    if (size) memcpy(text_reserve(t, size), bytes, size);
    t->size += size;
}

static inline void text_add(text *t, const char *string) {
    text_append(t, string, strlen(string));
}

static inline void text_char(text *t, char c) {
    *text_reserve(t, 1) = c;
    t->size++;
}

static inline void text_spaces(text *t, size_t count) {
    memset(text_reserve(t, count), ' ', count);
    t->size += count;
}

static inline const char *text_string(text *t) {
    *text_reserve(t, 1) = '\0';
    return t->data;
}

void text_unsigned(text *t, uint64_t value);
void text_printf(text *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
