#include "cli/text/output.h"

#include "core/base/system.h"

#include <errno.h>
#include <unistd.h>

enum { WRITE_SIZE = 64 << 10, PIPE_SIZE = 1 << 20 };

static void write_all(output *out, const char *bytes, size_t size) {
    /* A pipe's usual 64 KiB would have us sleep several times for each slab. */
    if (out->flushed < PIPE_SIZE && out->flushed + size >= PIPE_SIZE)
        h5q_widen_pipe(out->descriptor, PIPE_SIZE);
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
        h5q_text_append(&out->buffer, bytes, size);
        return output_poll(out);
    }
    output_flush(out);
    write_all(out, bytes, size);
    return !out->failure;
}
