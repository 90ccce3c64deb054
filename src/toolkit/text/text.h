/* A growing piece of text. When memory runs out it is marked as failed and what did not fit is dropped, so a
 * writer appends without checks and asks h5q_text_is_whole at the end. */
#ifndef H5Q_TOOLKIT_TEXT_TEXT_H
#define H5Q_TOOLKIT_TEXT_TEXT_H

#include "core/base/error.h"

#include <string.h>

/* Zero before first use. Not terminated unless h5q_text_string is called. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool has_failed;
} h5q_textbuf;

/* A program that prints its text as it goes cannot ask at the end, and sets this to a function that ends it.
 * The library leaves it NULL. */
extern void (*h5q_on_text_failure)(void);

bool h5q_text_grow(h5q_textbuf *t, size_t extra);
/* Mark the text as lacking a part for which there was no memory. */
void h5q_text_fail(h5q_textbuf *t) __attribute__((cold));
/* False, with H5Q_NOMEM in `err`, if the text has failed. */
bool h5q_text_is_whole(const h5q_textbuf *t, h5q_error *err);
void h5q_text_free(h5q_textbuf *t);

/* Make room for `extra` more bytes at h5q_text_end. h5q_text_commit then takes the position after them. */
static inline bool h5q_text_make_room(h5q_textbuf *t, size_t extra) {
    return __builtin_expect(extra < t->capacity - t->size, 1) || h5q_text_grow(t, extra);
}

static inline char *h5q_text_end(h5q_textbuf *t) {
    return t->data + t->size;
}

static inline void h5q_text_commit(h5q_textbuf *t, const char *end) {
    t->size = (size_t)(end - t->data);
}

static inline void h5q_text_append(h5q_textbuf *t, const void *bytes, size_t size) {
    if (!size || !h5q_text_make_room(t, size)) return;
    memcpy(h5q_text_end(t), bytes, size);
    t->size += size;
}

static inline void h5q_text_add(h5q_textbuf *t, const char *string) {
    h5q_text_append(t, string, strlen(string));
}

static inline void h5q_text_char(h5q_textbuf *t, char c) {
    if (h5q_text_make_room(t, 1)) t->data[t->size++] = c;
}

static inline void h5q_text_spaces(h5q_textbuf *t, size_t count) {
    if (!h5q_text_make_room(t, count)) return;
    memset(h5q_text_end(t), ' ', count);
    t->size += count;
}

/* A newline and an indent. A short indent is one move of a fixed size, which is quicker than a call. */
static inline void h5q_text_new_line(h5q_textbuf *t, size_t indent) {
    enum { MOVE = 32 };
    if (!h5q_text_make_room(t, 1 + indent + MOVE)) return;
    char *out = h5q_text_end(t);
    *out++ = '\n';
    for (size_t done = 0; done < indent; done += MOVE)
        memcpy(out + done, "                                ", MOVE);
    t->size += 1 + indent;
}

/* Never NULL, even after a failure. */
static inline const char *h5q_text_string(h5q_textbuf *t) {
    if (!h5q_text_make_room(t, 1)) return "";
    *h5q_text_end(t) = '\0';
    return t->data;
}

/* Append another text, and with it any failure. */
void h5q_text_join(h5q_textbuf *t, const h5q_textbuf *part);
void h5q_text_unsigned(h5q_textbuf *t, uint64_t value);
void h5q_text_printf(h5q_textbuf *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
