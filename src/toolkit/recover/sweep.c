#include "toolkit/recover/sweep.h"

#include "core/format/superblock.h"

#include <stdlib.h>

enum { WINDOW_SIZE = 1 << 20 };

bool h5q_sweep_file(const h5q_sweep *sweep, window_fn *look, void *context) {
    h5q_store *store = sweep->store;
    const h5q_vector *skipped = &sweep->skipped;
    h5q_error *err = sweep->err;
    uint8_t *window = h5q_alloc(WINDOW_SIZE + H5Q_LOOKAHEAD, err);
    if (!window) return false;
    for (uint64_t offset = 0, present; h5q_ok(err) && (present = h5q_store_bytes_from(store, offset));) {
        size_t next = h5q_first_extent_after(skipped, offset);
        h5q_extent gap = next < skipped->count ? h5q_extent_at(skipped, next) : (h5q_extent){UINT64_MAX, 0};
        if (gap.offset <= offset) {
            offset = h5q_extent_end(gap);
            continue;
        }
        size_t count = h5q_min(h5q_min(present, gap.offset - offset), WINDOW_SIZE);
        size_t readable = h5q_min(present, count + H5Q_LOOKAHEAD);
        memset(window + readable, 0, count + H5Q_LOOKAHEAD - readable);
        if (h5q_advance(sweep->progress, 0, err) && store->read(store, offset, window, readable, err))
            look(context, offset, window, count);
        offset += count;
    }
    free(window);
    return h5q_ok(err);
}

typedef struct {
    h5q_vector *marks;
    h5q_error *err;
} marker;

static void mark_window(void *context, uint64_t offset, const uint8_t *bytes, size_t count) {
    const marker *m = context;
    h5q_add_marks(m->marks, offset, bytes, count, m->err);
}

bool h5q_find_marks(const h5q_sweep *sweep, h5q_vector *marks) {
    return h5q_sweep_file(sweep, mark_window, &(marker){marks, sweep->err});
}

/* 0 unless a superblock is at `offset`. */
static uint64_t size_of_embedded_file(h5q_store *store, uint64_t offset) {
    uint8_t start[H5Q_SMALLEST_USER_BLOCK];
    size_t size = h5q_min(sizeof start, h5q_store_bytes_from(store, offset));
    h5q_error ignored;
    if (!store->read(store, offset, start, size, h5q_clear(&ignored))) return 0;
    h5q_file *file = h5q_open_memory(start, size, NULL, NULL);
    uint64_t expected_size = file ? h5q_describe_file(file)->expected_size : 0;
    h5q_close(file);
    return expected_size;
}

void h5q_drop_embedded_marks(h5q_sweep *sweep, uint64_t base, h5q_vector *marks) {
    h5q_mark *all = marks->items;
    uint64_t hidden_end = base;
    size_t kept = 0;
    for (size_t i = 0; i < marks->count; i++) {
        if (all[i].offset < hidden_end) continue;
        if (all[i].kind != H5Q_MARK_SUPERBLOCK) {
            all[kept++] = all[i];
        } else if (all[i].offset != base) {
            h5q_extent embedded = {all[i].offset, size_of_embedded_file(sweep->store, all[i].offset)};
            h5q_include_extent(&sweep->skipped, embedded, sweep->err);
            hidden_end = h5q_extent_end(embedded);
        }
    }
    h5q_merge_extents(&sweep->skipped);
    marks->count = kept;
}
