/* Bytes that the caller supplies, in memory or behind a function. */
#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/io/store.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    h5q_store store;
    const uint8_t *bytes;
    h5q_read_fn *read;
    void *context;
} caller_store;

static bool read_memory(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    (void)err;
    memcpy(buffer, ((caller_store *)store)->bytes + offset, count);
    return true;
}

static bool read_custom(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    caller_store *caller = (caller_store *)store;
    assert(h5q_holds_no_lock());
    int failure = caller->read(caller->context, offset, buffer, count);
    if (failure) h5q_set_system_error(err, failure, offset);
    return !failure;
}

static void close_caller(h5q_store *store) {
    free(store);
}

static h5q_store *publish(caller_store model, h5q_error *err) {
    caller_store *caller = h5q_alloc(sizeof *caller, err);
    if (!caller) return NULL;
    *caller = model;
    caller->store.close = close_caller;
    return &caller->store;
}

h5q_store *h5q_memory_store(const void *bytes, size_t size, h5q_error *err) {
    return publish((caller_store){.store = {.size = size, .read = read_memory}, .bytes = bytes}, err);
}

h5q_store *h5q_custom_store(h5q_read_fn *read, void *context, uint64_t size, h5q_error *err) {
    return publish(
        (caller_store){.store = {.size = size, .read = read_custom}, .read = read, .context = context}, err);
}
