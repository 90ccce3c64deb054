#include "cli/text/output.h"

#include "core/base/system.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

enum { WRITE_SIZE = 64 << 10, PIPE_SIZE = 1 << 20, MOST_HELD_BACK = 16 << 20 };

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
    output_fill_gap(out);
    if (!out->holds) {
        write_all(out, out->buffer.data, out->buffer.size);
        out->buffer.size = 0;
    } else if (out->buffer.size > out->holds) {
        out->failure = EFBIG;
    }
    return !out->failure;
}

bool output_poll(output *out) {
    if (out->buffer.size < WRITE_SIZE) return !out->failure;
    if (!out->gap.fill || out->buffer.size >= MOST_HELD_BACK) return output_flush(out);
    /* Small pages would cost as much as the gap saves. */
    if (out->buffer.capacity < MOST_HELD_BACK && h5q_text_make_room(&out->buffer, MOST_HELD_BACK))
        h5q_prefer_huge_pages(out->buffer.data, out->buffer.capacity);
    return !out->failure;
}

bool output_write(output *out, const void *bytes, size_t size) {
    if (size < WRITE_SIZE / 4 || out->holds || out->gap.fill) {
        h5q_text_append(&out->buffer, bytes, size);
        return output_poll(out);
    }
    output_flush(out);
    write_all(out, bytes, size);
    return !out->failure;
}

void output_leave_gap(output *out, void (*fill)(void *context), void *context) {
    assert(!out->gap.fill && !out->holds);
    if (out->is_terminal)
        fill(context);
    else
        out->gap = (output_gap){fill, context, out->buffer.size};
}

void output_fill_gap(output *out) {
    output_gap gap = out->gap;
    if (!gap.fill) return;
    output_drop_gap(out);
    h5q_textbuf held = out->buffer;
    out->buffer = (h5q_textbuf){0};
    h5q_text_append(&out->buffer, held.data, gap.position);
    gap.fill(gap.context);
    output_flush(out);
    write_all(out, held.data + gap.position, held.size - gap.position);
    h5q_text_free(&held);
}

void output_drop_gap(output *out) {
    out->gap.fill = NULL;
}
