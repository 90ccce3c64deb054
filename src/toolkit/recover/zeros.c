#include "toolkit/recover/zeros.h"

#include "core/model/file.h"

/* No device loses less than a sector. Inside compressed values, far fewer zeros are already a sign. */
enum { SECTOR_SIZE = 512, PROBE_SIZE = 16, BLOCK_SIZE = 16 << 10, LARGEST_BLOCK = 4 << 20 };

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

/* The reads double in size, so that a remote file with many zeros takes few requests. */
uint64_t h5q_start_of_zeros(h5q_store *store, uint64_t offset, h5q_progress *progress, h5q_error *err) {
    h5q_buffer block = {0};
    for (size_t step = SECTOR_SIZE; offset; step = h5q_min(2 * step, LARGEST_BLOCK)) {
        size_t size = h5q_min(step, offset), left = size;
        if (h5q_store_bytes_from(store, offset - size) < size || !h5q_advance(progress, 0, err) ||
            !h5q_buffer_reserve(&block, size, err) ||
            !store->read(store, offset - size, block.data, size, err))
            break;
        if (!block.data[0] && memcmp(block.data, block.data + 1, size - 1) == 0) left = 0;
        while (left && !block.data[left - 1]) left--;
        offset -= size - left;
        if (left) break;
    }
    h5q_buffer_free(&block);
    return offset;
}

/* `*done` is the offset up to which the file has been looked at. */
static void probe(assessor *by, h5q_store *store, uint64_t offset, uint64_t *done) {
    if (offset < *done) return;
    uint64_t end = end_of_zeros(store, offset, by->err);
    bool ends_file = end > offset && !h5q_store_bytes_from(store, end);
    *done = end;
    if (end - offset < PROBE_SIZE && !ends_file) return;
    uint64_t start = h5q_start_of_zeros(store, offset, by->progress, by->err);
    if (end - start >= SECTOR_SIZE)
        h5q_include_extent(&by->zeroed, (h5q_extent){start, end - start}, by->err);
}

bool h5q_find_zeroed_extents(inventory *all) {
    assessor *by = &all->assessor;
    if (!by->faults.count) return true;
    h5q_store *store = all->file->space.store;
    h5q_vector values = h5q_list_value_extents(all, PLAIN_VALUES);
    h5q_merge_extents(&by->faults);
    uint64_t done = 0;
    for (size_t i = 0; i < by->faults.count && h5q_ok(by->err); i++) {
        h5q_extent fault = h5q_extent_at(&by->faults, i);
        /* A damaged address may point into a dataset whose values really are zeros. */
        if (h5q_overlaps_any(&values, fault)) continue;
        for (uint64_t at = fault.offset; at < h5q_extent_end(fault); at = h5q_add(at, SECTOR_SIZE / 2))
            probe(by, store, at, &done);
        probe(by, store, h5q_extent_end(fault) - 1, &done);
    }
    h5q_merge_extents(&by->zeroed);
    h5q_vector_free(&values);
    return h5q_ok(by->err);
}

uint64_t h5q_count_zeros_in_values(const inventory *all, uint64_t zeros_start) {
    h5q_extent zeros = {zeros_start, h5q_describe_file(all->file)->size - zeros_start};
    if (zeros.size <= H5Q_LONGEST_SLACK || h5q_overlaps_any(&all->assessor.zeroed, zeros)) return 0;
    h5q_vector values = h5q_list_value_extents(all, PLAIN_VALUES);
    uint64_t in_values = 0;
    for (size_t i = h5q_first_extent_after(&values, zeros_start); i < values.count; i++) {
        h5q_extent extent = h5q_extent_at(&values, i);
        in_values = h5q_add(in_values, h5q_extent_end(extent) - h5q_max(extent.offset, zeros_start));
    }
    h5q_vector_free(&values);
    /* Padding often follows a last value whose high bytes are zeros. */
    return in_values >= SECTOR_SIZE ? zeros.size : 0;
}
