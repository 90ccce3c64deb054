#include "core/read/sink.h"

#include "core/base/checked.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Asking may be slow, as when Python must first take its lock. */
enum { WORK_BETWEEN_ASKS = 1 << 20, MILLISECONDS_BETWEEN_ASKS = 50 };

void h5q_init_sink(h5q_sink *sink, const h5q_type *type, bool salvages) {
    sink->type = type;
    sink->salvages = salvages;
    sink->flags_unwritten = false;
    sink->interrupt = NULL;
    atomic_init(&sink->clamped, false);
    sink->lost = sink->unwritten = NULL;
    sink->losses = (h5q_losses){0};
    h5q_clear(&sink->failure);
    pthread_mutex_init(&sink->lock, NULL);
}

void h5q_aim_sink(h5q_sink *sink, uint8_t *data, uint64_t elements) {
    sink->data = data;
    sink->elements = elements;
    sink->blank_bytes = 0;
    free(sink->lost);
    free(sink->unwritten);
    sink->lost = sink->unwritten = NULL;
    sink->losses.count = 0;
}

/* A damaged datatype may claim gigabytes for each of many elements, all of which are then lost. Clearing them
 * would take minutes, so a buffer for large elements starts as zeros, and counts as such until it gets a
 * value. A virtual dataset may put fill where it then finds a loss. */
bool h5q_aim_sink_at_buffer(h5q_sink *sink, const h5q_storage *storage, h5q_buffer *buffer, uint64_t room,
                            uint64_t elements) {
    enum { LARGE_ELEMENT = 64 << 10 };
    uint64_t size = h5q_mul(room, sink->type->size), blank_bytes = 0;
    if (sink->type->size < LARGE_ELEMENT || storage->layout == H5Q_VIRTUAL) {
        h5q_buffer_reserve(buffer, size, &sink->failure);
    } else if (!buffer->data || size > buffer->capacity) {
        h5q_buffer_free(buffer);
        buffer->data = h5q_alloc_zeroed(size, 1, &sink->failure);
        buffer->capacity = blank_bytes = buffer->data ? size : 0;
    } else if (sink->lost && !memchr(sink->lost, 0, sink->elements)) {
        blank_bytes = h5q_max(sink->blank_bytes, sink->elements * sink->type->size);
    }
    h5q_aim_sink(sink, buffer->data, elements);
    sink->blank_bytes = blank_bytes;
    return buffer->data;
}

void h5q_free_sink(h5q_sink *sink) {
    free(sink->lost);
    free(sink->unwritten);
    h5q_vector_free(&sink->losses);
    pthread_mutex_destroy(&sink->lock);
}

bool h5q_fail_sink(h5q_sink *sink, const h5q_error *cause) {
    pthread_mutex_lock(&sink->lock);
    if (h5q_ok(&sink->failure)) sink->failure = *cause;
    pthread_mutex_unlock(&sink->lock);
    return false;
}

bool h5q_mark_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause) {
    assert(count && first + count <= sink->elements);
    if (!sink->salvages || cause->code == H5Q_NOMEM) return h5q_fail_sink(sink, cause);
    h5q_lost_range range = {first, first + count - 1, count, *cause};
    pthread_mutex_lock(&sink->lock);
    if (!sink->lost) sink->lost = h5q_alloc_zeroed(sink->elements, 1, &sink->failure);
    bool is_noted = sink->lost && h5q_add_loss(&sink->losses, &range, &sink->failure);
    if (is_noted) {
        memset(sink->lost + first, 1, count);
        size_t size = sink->type->size;
        if ((first + count) * size > sink->blank_bytes) memset(sink->data + first * size, 0, count * size);
    }
    pthread_mutex_unlock(&sink->lock);
    return is_noted;
}

bool h5q_mark_rest_lost(h5q_sink *sink, uint64_t first, uint64_t count, const h5q_error *cause) {
    for (uint64_t next = first, end = first + count; next < end; next++) {
        uint64_t start = next;
        while (next < end && !(sink->lost && sink->lost[next])) next++;
        if (next > start && !h5q_mark_lost(sink, start, next - start, cause)) return false;
    }
    return true;
}

uint8_t *h5q_unwritten_flags(h5q_sink *sink) {
    pthread_mutex_lock(&sink->lock);
    if (!sink->unwritten) sink->unwritten = h5q_alloc_zeroed(sink->elements, 1, &sink->failure);
    uint8_t *flags = sink->unwritten;
    pthread_mutex_unlock(&sink->lock);
    return flags;
}

bool h5q_may_proceed(h5q_sink *sink, uint64_t work) {
    h5q_interrupt *interrupt = sink->interrupt;
    if (!interrupt || !pthread_equal(pthread_self(), interrupt->caller)) return true;
    interrupt->work = h5q_add(interrupt->work, work);
    if (interrupt->work < WORK_BETWEEN_ASKS) return true;
    interrupt->work = 0;

    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    uint64_t now = (uint64_t)clock.tv_sec * 1000 + (uint64_t)clock.tv_nsec / 1000000;
    if (now < interrupt->quiet_until) return true;
    interrupt->quiet_until = now + MILLISECONDS_BETWEEN_ASKS;
    if (interrupt->proceed(interrupt->context)) return true;
    h5q_error stop;
    h5q_set_error(h5q_clear(&stop), H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
    return h5q_fail_sink(sink, &stop);
}
