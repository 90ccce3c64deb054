#include "core/io/live.h"

#include "core/base/memory.h"
#include "core/base/pause.h"

#include <stdlib.h>
#include <string.h>

/* A larger read is of values, which a SWMR writer does not change once readers can see them. */
enum { LARGEST_METADATA = 256 << 10, MOST_REREADS = 100 };

typedef struct {
    h5q_store store;
    h5q_store *inner;
} live_store;

/* A read that overlaps a write may be part old and part new, and would fail its checksum. Two reads that
 * agree were not torn. If the bytes never settle, the checksum has the last word. */
static bool read_settled(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    h5q_store *inner = ((live_store *)store)->inner;
    if (!inner->read(inner, offset, buffer, count, err)) return false;
    if (count > LARGEST_METADATA) return true;
    void *again = h5q_alloc(count, err);
    for (unsigned rereads = 0; again && rereads < MOST_REREADS; rereads++) {
        if (!inner->read(inner, offset, again, count, err) || memcmp(buffer, again, count) == 0) break;
        memcpy(buffer, again, count);
        if (rereads) h5q_pause(1);
    }
    free(again);
    return h5q_ok(err);
}

static uint64_t live_bytes_from(h5q_store *store, uint64_t offset) {
    return h5q_store_bytes_from(((live_store *)store)->inner, offset);
}

static void close_live(h5q_store *store) {
    h5q_close_store(((live_store *)store)->inner);
    free(store);
}

h5q_store *h5q_live_store(h5q_store *inner, h5q_error *err) {
    live_store *live = h5q_alloc(sizeof *live, err);
    if (!live) {
        inner->close(inner);
        return NULL;
    }
    live->inner = inner;
    live->store = (h5q_store){.size = inner->size,
                              .identity = {inner->identity[0], inner->identity[1]},
                              .read = read_settled,
                              .close = close_live,
                              .bytes_from = live_bytes_from};
    return &live->store;
}
