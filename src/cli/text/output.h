/* Buffered writing to a file descriptor. The first failure sticks, and later writes are dropped. */
#ifndef H5Q_CLI_TEXT_OUTPUT_H
#define H5Q_CLI_TEXT_OUTPUT_H

#include "toolkit/text/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    h5q_textbuf buffer; /* append here, and call output_poll now and then */
    int descriptor;     /* negative to discard everything */
    bool is_terminal;
    int failure;      /* an errno value, or 0 */
    uint64_t flushed; /* bytes that have left the buffer or gone past it */
    size_t holds;     /* if not 0, all stays in the buffer, and more than this is a failure */
} output;

/* These return false once a write has failed. */
bool output_flush(output *out);
/* Flush if the buffer is full enough. */
bool output_poll(output *out);
/* A large block goes out without being copied. */
bool output_write(output *out, const void *bytes, size_t size);

#endif
