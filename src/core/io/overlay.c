#include "core/io/overlay.h"

#include "core/base/checked.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    h5q_store store;
    h5q_store *inner, *patch_bytes;
    h5q_vector patches;
} overlay;

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const h5q_patch *)a)->offset, ((const h5q_patch *)b)->offset);
}

static size_t first_ending_after(const overlay *o, uint64_t offset) {
    const h5q_patch *patches = o->patches.items;
    size_t low = 0, high = o->patches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (patches[middle].offset + patches[middle].size > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool read_overlay(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    overlay *o = (overlay *)store;
    size_t present = h5q_min(count, h5q_store_bytes_from(o->inner, offset));
    if (present && !o->inner->read(o->inner, offset, buffer, present, err)) return false;
    memset((char *)buffer + present, 0, count - present);
    const h5q_patch *patches = o->patches.items;
    for (size_t i = first_ending_after(o, offset); i < o->patches.count && patches[i].offset < offset + count;
         i++) {
        uint64_t start = h5q_max(offset, patches[i].offset);
        uint64_t end = h5q_min(offset + count, patches[i].offset + patches[i].size);
        uint64_t from = patches[i].stored_at + (start - patches[i].offset);
        if (start < end &&
            !o->patch_bytes->read(o->patch_bytes, from, (char *)buffer + (start - offset), end - start, err))
            return false;
    }
    return true;
}

static uint64_t inner_bytes_from(h5q_store *store, uint64_t offset) {
    return h5q_store_bytes_from(((overlay *)store)->inner, offset);
}

static uint64_t inner_stamp(h5q_store *store) {
    return h5q_store_stamp(((overlay *)store)->inner);
}

static bool check_inner(h5q_store *store, h5q_error *err) {
    return h5q_check_store(((overlay *)store)->inner, err);
}

static h5q_store *overlay_part(h5q_store *store, size_t index) {
    overlay *o = (overlay *)store;
    if (index == 0) return o->inner;
    return index == 1 && o->patch_bytes != o->inner ? o->patch_bytes : NULL;
}

static void close_overlay(h5q_store *store) {
    overlay *o = (overlay *)store;
    if (o->patch_bytes != o->inner) o->patch_bytes->close(o->patch_bytes);
    o->inner->close(o->inner);
    h5q_vector_free(&o->patches);
    free(o);
}

h5q_store *h5q_revised_store(h5q_store *inner, h5q_store *patch_bytes, h5q_vector patches, uint64_t size,
                             h5q_error *err) {
    overlay *o = h5q_alloc(sizeof *o, err);
    if (!o) return NULL;
    h5q_vector_sort(&patches, sizeof(h5q_patch), by_offset);
    *o = (overlay){.inner = inner, .patch_bytes = patch_bytes, .patches = patches};
    o->store = (h5q_store){.size = size,
                           .identity = {inner->identity[0], inner->identity[1]},
                           .read = read_overlay,
                           .part = overlay_part,
                           .close = close_overlay,
                           .version = inner->version,
                           .stamp = inner_stamp,
                           .check = check_inner,
                           .is_live = inner->is_live};
    return &o->store;
}

h5q_store *h5q_overlay_store(h5q_store *inner, h5q_vector patches, h5q_error *err) {
    h5q_store *store = h5q_revised_store(inner, inner, patches, inner->size, err);
    if (store) store->bytes_from = inner_bytes_from;
    return store;
}
