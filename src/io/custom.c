/* Bytes that the caller supplies, in memory or behind a function. */
#include "base/memory.h"
#include "io/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    h5q_source source;
    const uint8_t *bytes;
    h5q_read_fn *read;
    void *context;
} caller_source;

static bool read_memory(h5q_source *source, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    (void)err;
    memcpy(buffer, ((caller_source *)source)->bytes + offset, count);
    return true;
}

static bool read_custom(h5q_source *source, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    caller_source *caller = (caller_source *)source;
    int failure = caller->read(caller->context, offset, buffer, count);
    if (failure) h5q_record_errno(err, failure, offset);
    return !failure;
}

static void close_caller(h5q_source *source) {
    free(source);
}

static h5q_source *publish(caller_source model, h5q_error *err) {
    caller_source *caller = h5q_alloc(sizeof *caller, err);
    if (!caller) return NULL;
    *caller = model;
    caller->source.close = close_caller;
    return &caller->source;
}

h5q_source *h5q_memory_source(const void *bytes, size_t size, h5q_error *err) {
    return publish((caller_source){.source = {.size = size, .read = read_memory}, .bytes = bytes}, err);
}

h5q_source *h5q_custom_source(h5q_read_fn *read, void *context, uint64_t size, h5q_error *err) {
    return publish(
        (caller_source){.source = {.size = size, .read = read_custom}, .read = read, .context = context},
        err);
}
