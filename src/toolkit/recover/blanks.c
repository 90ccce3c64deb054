#include "toolkit/recover/blanks.h"

#include "core/model/file.h"

/* No device loses less than a sector. Inside compressed values, far fewer zeros are already a sign. */
enum { SECTOR_SIZE = 512, PROBE_SIZE = 16, BLOCK_SIZE = 16 << 10 };

static uint64_t end_of_zeros(h5q_store *store, uint64_t offset, h5q_error *err) {
    uint8_t block[BLOCK_SIZE];
    for (size_t step = PROBE_SIZE;; step = sizeof block) {
        size_t size = h5q_min(step, h5q_store_bytes_from(store, offset)), zeros = 0;
        if (!size || !store->read(store, offset, block, size, err)) return offset;
        while (zeros < size && !block[zeros]) zeros++;
        offset += zeros;
        if (zeros < size) return offset;
    }
}

uint64_t start_of_zeros(h5q_store *store, uint64_t offset, h5q_error *err) {
    uint8_t block[BLOCK_SIZE];
    for (;;) {
        size_t size = h5q_min(sizeof block, offset), left = size;
        if (!size || h5q_store_bytes_from(store, offset - size) < size ||
            !store->read(store, offset - size, block, size, err))
            return offset;
        while (left && !block[left - 1]) left--;
        offset -= size - left;
        if (left) return offset;
    }
}

/* `*done` is the offset up to which the file has been looked at. */
static void probe(h5q_store *store, uint64_t offset, uint64_t *done, h5q_vector *blanks, h5q_error *err) {
    if (offset < *done) return;
    uint64_t end = end_of_zeros(store, offset, err);
    bool ends_file = end > offset && !h5q_store_bytes_from(store, end);
    *done = end;
    if (end - offset < PROBE_SIZE && !ends_file) return;
    uint64_t start = start_of_zeros(store, offset, err);
    if (end - start >= SECTOR_SIZE) add_extent(blanks, (h5q_extent){start, end - start});
}

bool find_blanks(inventory *all, h5q_error *err) {
    assessor *by = &all->assessor;
    if (!by->faults.count) return true;
    h5q_store *store = all->file->space.store;
    h5q_vector values = list_values(all, PLAIN_VALUES);
    merge_extents(&by->faults);
    uint64_t done = 0;
    for (size_t i = 0; i < by->faults.count && h5q_ok(err); i++) {
        h5q_extent fault = extent_at(&by->faults, i);
        /* A damaged address that points into a dataset of zeros says nothing about those. */
        if (overlaps_any(&values, fault)) continue;
        for (uint64_t at = fault.offset; at < end_of(fault); at = h5q_add(at, SECTOR_SIZE / 2))
            probe(store, at, &done, &by->blanks, err);
        probe(store, end_of(fault) - 1, &done, &by->blanks, err);
    }
    merge_extents(&by->blanks);
    h5q_vector_free(&values);
    return h5q_ok(err);
}
