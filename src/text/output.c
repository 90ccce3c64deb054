#define _GNU_SOURCE /* F_SETPIPE_SZ */
#include "text/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { WRITE_SIZE = 64 << 10, PIPE_SIZE = 1 << 20 };

/* A pipe's usual 64 KiB would have us sleep several times for each slab. On anything else this just fails. */
static void widen_pipe(const output *out) {
#ifdef F_SETPIPE_SZ
    fcntl(out->descriptor, F_SETPIPE_SZ, PIPE_SIZE);
#else
    (void)out;
#endif
}

static void write_all(output *out, const char *bytes, size_t size) {
    if (out->flushed < PIPE_SIZE && out->flushed + size >= PIPE_SIZE) widen_pipe(out);
    out->flushed += size;
    while (size && !out->failure && out->descriptor >= 0) {
        ssize_t written = write(out->descriptor, bytes, size);
        if (written < 0 && errno != EINTR) out->failure = errno;
        if (written <= 0) continue;
        bytes += written;
        size -= (size_t)written;
    }
}

bool output_flush(output *out) {
    if (!out->holds) {
        write_all(out, out->buffer.data, out->buffer.size);
        out->buffer.size = 0;
    } else if (out->buffer.size > out->holds) {
        out->failure = EFBIG;
    }
    return !out->failure;
}

bool output_poll(output *out) {
    return out->buffer.size < WRITE_SIZE ? !out->failure : output_flush(out);
}

bool output_write(output *out, const void *bytes, size_t size) {
    if (size < WRITE_SIZE / 4 || out->holds) {
        text_append(&out->buffer, bytes, size);
        return output_poll(out);
    }
    output_flush(out);
    write_all(out, bytes, size);
    return !out->failure;
}
