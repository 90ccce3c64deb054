#include "core/write/spool.h"

#include "core/base/checked.h"
#include "core/base/system.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW = 256 << 10, PAGE = 4096, PAGES = 512, SYNC_STEP = 8 << 20 };

/* Page n of the spool can only be in slot n % PAGES. */
struct h5q_spool_page {
    uint64_t end; /* 0 if the slot is empty */
    uint8_t bytes[PAGE];
};

h5q_spool h5q_new_spool(const h5q_new_file *file, bool is_scratch) {
    return (h5q_spool){
        .file = file, .is_scratch = is_scratch, .descriptor = is_scratch ? -1 : file->descriptor};
}

void h5q_free_spool(h5q_spool *spool) {
    if (spool->is_scratch && spool->descriptor >= 0) close(spool->descriptor);
    free(spool->window);
    free(spool->pages);
}

static bool write_through(h5q_spool *spool, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    if (spool->descriptor < 0) spool->descriptor = h5q_open_scratch_file(spool->file, err);
    if (spool->descriptor < 0 || !h5q_write_at(spool->descriptor, spool->base + offset, bytes, size, err))
        return false;
    for (uint64_t n = offset / PAGE; spool->pages && n * PAGE < offset + size; n++)
        if (spool->pages[n % PAGES].end == (n + 1) * PAGE) spool->pages[n % PAGES].end = 0;

    /* Scattered writes come back to the same pages, which should not go to the disk each time. */
    if (!spool->is_scratch && size >= WINDOW / 2) spool->unsynced += size;
    if (spool->unsynced >= SYNC_STEP) {
        h5q_start_syncing(spool->descriptor);
        spool->unsynced = 0;
    }
    return true;
}

bool h5q_flush_spool(h5q_spool *spool, h5q_error *err) {
    size_t size = spool->window_size;
    spool->window_size = 0;
    return size == 0 || write_through(spool, spool->window_start, spool->window, size, err);
}

bool h5q_spool_write(h5q_spool *spool, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    assert(offset + size <= spool->size);
    if (size == 0) return true;
    bool joins_window = offset >= spool->window_start && offset <= spool->window_start + spool->window_size &&
                        offset + size <= spool->window_start + WINDOW;
    if (!joins_window) {
        if (!h5q_flush_spool(spool, err)) return false;
        if (size >= WINDOW / 2) return write_through(spool, offset, bytes, size, err);
        spool->window_start = offset;
    }
    if (!spool->window) spool->window = h5q_alloc(WINDOW, err);
    if (!spool->window) return false;
    size_t at = offset - spool->window_start;
    memcpy(spool->window + at, bytes, size);
    spool->window_size = h5q_max(spool->window_size, at + size);
    return true;
}

static bool read_pages(h5q_spool *spool, uint64_t offset, uint8_t *bytes, size_t size, h5q_error *err) {
    if (!spool->pages) spool->pages = h5q_alloc_zeroed(PAGES, sizeof *spool->pages, err);
    if (!spool->pages) return false;
    for (size_t done = 0, count; done < size; done += count) {
        uint64_t n = (offset + done) / PAGE, at = (offset + done) % PAGE;
        struct h5q_spool_page *page = &spool->pages[n % PAGES];
        if (page->end != (n + 1) * PAGE &&
            !h5q_read_back(spool->descriptor, spool->base + n * PAGE, page->bytes, PAGE, err))
            return false;
        page->end = (n + 1) * PAGE;
        count = h5q_min(PAGE - at, size - done);
        memcpy(bytes + done, page->bytes + at, count);
    }
    return true;
}

static bool read_through(h5q_spool *spool, uint64_t offset, void *bytes, size_t size, h5q_error *err) {
    if (spool->descriptor < 0) return memset(bytes, 0, size);
    if (size < PAGE) return read_pages(spool, offset, bytes, size, err);
    return h5q_read_back(spool->descriptor, spool->base + offset, bytes, size, err);
}

bool h5q_spool_read(h5q_spool *spool, uint64_t offset, void *bytes, size_t size, h5q_error *err) {
    assert(offset + size <= spool->size);
    if (size == 0) return true;
    /* The part that the window holds is newer than the file. */
    uint64_t first = h5q_max(offset, spool->window_start);
    uint64_t end = h5q_min(offset + size, spool->window_start + spool->window_size);
    size_t overlap = first < end ? end - first : 0;
    if (overlap < size && !read_through(spool, offset, bytes, size, err)) return false;
    if (overlap)
        memcpy((uint8_t *)bytes + (first - offset), spool->window + (first - spool->window_start), overlap);
    return true;
}
