#include "core/io/live.h"

#include "core/base/memory.h"
#include "core/base/pause.h"
#include "core/io/block_cache.h"

#include <stdlib.h>
#include <string.h>

/* A larger read is of values, which a SWMR writer does not change once readers can see them. */
enum { LARGEST_METADATA = 256 << 10, MOST_REREADS = 100 };

typedef struct {
    h5q_store store;
    h5q_store *inner;
    h5q_store *pinned; /* `inner`, or a cache that owns it */
    atomic_bool is_live;
} live_store;

static bool read_now(h5q_store *inner, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    if (inner->read_unchecked) return inner->read_unchecked(inner, offset, buffer, count, err);
    return inner->read(inner, offset, buffer, count, err);
}

/* A read that overlaps a write may be part old and part new, and would fail its checksum. Two reads that
 * agree were not torn. If the bytes never settle, the checksum has the last word. */
static bool read_settled(h5q_store *inner, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    if (!read_now(inner, offset, buffer, count, err)) return false;
    if (count > LARGEST_METADATA) return true;
    void *again = h5q_alloc(count, err);
    for (unsigned rereads = 0; again && rereads < MOST_REREADS; rereads++) {
        if (!read_now(inner, offset, again, count, err) || memcmp(buffer, again, count) == 0) break;
        memcpy(buffer, again, count);
        if (rereads) h5q_pause(1);
    }
    free(again);
    return h5q_ok(err);
}

static bool read_live(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    live_store *live = (live_store *)store;
    if (!live->is_live) {
        if (live->pinned->read(live->pinned, offset, buffer, count, err)) return true;
        if (err->cause != H5Q_CAUSE_FILE_CHANGED) return false;
        h5q_clear(err);
        live->is_live = true;
    }
    return read_settled(live->inner, offset, buffer, count, err);
}

static bool look_for_change(h5q_store *store, h5q_error *err) {
    (void)err;
    live_store *live = (live_store *)store;
    h5q_error change;
    if (!live->is_live && !h5q_check_store(live->inner, h5q_clear(&change))) live->is_live = true;
    return true;
}

static uint64_t live_bytes_from(h5q_store *store, uint64_t offset) {
    live_store *live = (live_store *)store;
    if (live->is_live) return h5q_store_bytes_from(live->inner, offset);
    return offset < store->size ? store->size - offset : 0;
}

static uint64_t inner_stamp(h5q_store *store) {
    return h5q_store_stamp(((live_store *)store)->inner);
}

static h5q_store *live_part(h5q_store *store, size_t index) {
    return index == 0 ? ((live_store *)store)->inner : NULL;
}

static void close_live(h5q_store *store) {
    h5q_close_store(((live_store *)store)->pinned);
    free(store);
}

h5q_store *h5q_live_store(h5q_store *inner, bool caches, h5q_error *err) {
    h5q_store *pinned = caches ? h5q_cached_store(inner, err) : inner;
    live_store *live = pinned ? h5q_alloc(sizeof *live, err) : NULL;
    if (!live) {
        h5q_close_store(pinned);
        return NULL;
    }
    live->inner = inner;
    live->pinned = pinned;
    atomic_init(&live->is_live, !inner->check);
    live->store = (h5q_store){.size = inner->size,
                              .identity = {inner->identity[0], inner->identity[1]},
                              .read = read_live,
                              .close = close_live,
                              .part = live_part,
                              .bytes_from = live_bytes_from,
                              .version = inner->version,
                              .stamp = inner_stamp,
                              .check = look_for_change,
                              .is_live = inner->check ? &live->is_live : NULL};
    return &live->store;
}
