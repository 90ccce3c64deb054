/* Buffered writing to a file descriptor. The first failure sticks, and later writes are dropped. */
#ifndef H5Q_CLI_TEXT_OUTPUT_H
#define H5Q_CLI_TEXT_OUTPUT_H

#include "toolkit/text/text.h"

#include <stdbool.h>
#include <stdint.h>

/* A place in the buffer where text may be missing that is costly to find out, and is seldom needed. */
typedef struct {
    void (*fill)(void *context); /* prints that text to the output; NULL if there is no gap */
    void *context;
    size_t position;
} output_gap;

typedef struct {
    h5q_textbuf buffer; /* append here, and call output_poll now and then */
    int descriptor;     /* negative to discard everything */
    bool is_terminal;
    int failure;      /* an errno value, or 0 */
    uint64_t flushed; /* bytes that have left the buffer or gone past it */
    size_t holds;     /* if not 0, all stays in the buffer, and more than this is a failure */
    output_gap gap;
} output;

/* All the bytes that it has been given. */
static inline uint64_t output_size(const output *out) {
    return out->flushed + out->buffer.size;
}

/* These return false once a write has failed. */
bool output_flush(output *out);
/* Flush if the buffer is full enough. */
bool output_poll(output *out);
/* A large block goes out without being copied. */
bool output_write(output *out, const void *bytes, size_t size);

/* Leave a gap at the end of the text. What follows is held back until the gap is filled, which happens by
 * itself once much is waiting or the output is flushed. A terminal's gap is filled at once. */
void output_leave_gap(output *out, void (*fill)(void *context), void *context);
/* These do nothing if there is no gap. The first flushes, and the second is for one that has turned out to
 * need no text. */
void output_fill_gap(output *out);
void output_drop_gap(output *out);

#endif
