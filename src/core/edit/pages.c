#include "core/edit/pages.h"

#include "core/base/checked.h"
#include "core/edit/allocator.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

enum {
    PAGE = H5Q_ATOMIC_PAGE,
    MOST_PAGES = H5Q_PAGE_CACHE_BYTES / PAGE,
    LARGEST_CACHED = 16 << 10, /* a read or a write of raw data that is larger passes the cache */
    PIECE_BYTES = 256 << 10    /* of one write that we put together */
};

typedef struct h5q_page {
    struct h5q_page *next_spare;
    uint64_t number;
    size_t dirty_start, dirty_end; /* `dirty_end` is 0 if the medium has all of the page */
    uint8_t bytes[PAGE];
} page;

/* ---- The medium ---- */

static bool succeeded(int result, uint64_t offset, h5q_error *err) {
    if (result == 0) return true;
    if (result == ESTALE)
        return h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED, "another process has changed the file");
    h5q_set_system_error(err, result, offset);
    if (err->code == H5Q_NOT_FOUND) err->code = H5Q_IO;
    return false;
}

/* A child of fork() keeps in its cache whatever it must write in order to read. */
static bool owns_medium(const h5q_pages *pages) {
    return pages->fork_count == h5q_fork_count();
}

static bool read_medium(const h5q_pages *pages, uint64_t offset, uint8_t *buffer, size_t size,
                        h5q_error *err) {
    size_t present = offset < pages->medium_size ? h5q_min(size, pages->medium_size - offset) : 0;
    memset(buffer + present, 0, size - present);
    return !present ||
           succeeded(pages->medium.read(pages->medium.context, offset, buffer, present), offset, err);
}

static bool write_medium(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    assert(owns_medium(pages));
    pages->is_unsynced = true;
    pages->written_end = h5q_max(pages->written_end, offset + size);
    if (!succeeded(pages->medium.write(pages->medium.context, offset, bytes, size), offset, err))
        return false;
    pages->medium_size = h5q_max(pages->medium_size, offset + size);
    return true;
}

bool h5q_sync_medium(h5q_pages *pages, h5q_error *err) {
    if (pages->is_unsynced && pages->medium.sync &&
        !succeeded(pages->medium.sync(pages->medium.context), H5Q_NO_ADDRESS, err))
        return false;
    pages->is_unsynced = false;
    return true;
}

/* ---- The cache ---- */

static page *cached_page(const h5q_pages *pages, uint64_t number) {
    return h5q_map_pointer(&pages->pages, 0, number);
}

static void keep_spare(h5q_pages *pages, page *p) {
    p->next_spare = pages->spares;
    pages->spares = p;
}

/* `is_overwritten` says that the caller sets all of the page's bytes. */
static page *get_page(h5q_pages *pages, uint64_t number, bool is_overwritten, h5q_error *err) {
    h5q_take_lock(&pages->lock);
    page *found = cached_page(pages, number), *loaded = found ? NULL : pages->spares;
    if (loaded) pages->spares = loaded->next_spare;
    h5q_drop_lock(&pages->lock);
    if (found) return found;

    if (!loaded) loaded = h5q_alloc(sizeof *loaded, err);
    if (!loaded) return NULL;
    loaded->number = number;
    loaded->dirty_end = 0;
    bool is_read = is_overwritten || read_medium(pages, number * PAGE, loaded->bytes, PAGE, err);

    /* Another reader may have loaded the same page meanwhile. */
    h5q_take_lock(&pages->lock);
    found = cached_page(pages, number);
    if (is_read && !found && h5q_map_put(&pages->pages, 0, number, (uintptr_t)loaded, err))
        found = loaded;
    else
        keep_spare(pages, loaded);
    h5q_drop_lock(&pages->lock);
    return is_read ? found : NULL;
}

/* The part of a range that lies in one page. */
static size_t part_in_page(uint64_t offset, size_t size) {
    return h5q_min(size, PAGE - offset % PAGE);
}

bool h5q_read_pages(h5q_pages *pages, uint64_t offset, void *buffer, size_t size, h5q_error *err) {
    h5q_take_lock(&pages->lock);
    bool passes_cache = size > LARGEST_CACHED || pages->pages.count >= 2 * (size_t)MOST_PAGES;
    h5q_drop_lock(&pages->lock);
    if (passes_cache && !read_medium(pages, offset, buffer, size, err)) return false;
    if (passes_cache && pages->dirty.count == 0) return true;

    for (size_t done = 0, part; done < size; done += part) {
        uint64_t at = offset + done;
        part = part_in_page(at, size - done);
        const page *p;
        if (passes_cache) {
            h5q_take_lock(&pages->lock);
            p = cached_page(pages, at / PAGE);
            h5q_drop_lock(&pages->lock);
        } else if (!(p = get_page(pages, at / PAGE, false, err))) {
            return false;
        }
        if (p) memmove((uint8_t *)buffer + done, p->bytes + at % PAGE, part);
    }
    return true;
}

bool h5q_write_pages(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    pages->written_end = h5q_max(pages->written_end, offset + size);
    pages->dirty_bytes = pages->dirty.count ? pages->dirty_bytes + size : size;
    for (size_t done = 0, part; done < size; done += part) {
        size_t start = (offset + done) % PAGE;
        part = part_in_page(start, size - done);
        if (pages->dirty.count == pages->dirty.capacity &&
            !h5q_vector_grow(&pages->dirty, sizeof(page *), err))
            return false;
        page *p = cached_page(pages, (offset + done) / PAGE);
        if (!p && !(p = get_page(pages, (offset + done) / PAGE, part == PAGE, err))) return false;
        if (!p->dirty_end) {
            ((page **)pages->dirty.items)[pages->dirty.count++] = p;
            p->dirty_start = start;
        }
        p->dirty_start = h5q_min(p->dirty_start, start);
        p->dirty_end = h5q_max(p->dirty_end, start + part);
        memmove(p->bytes + start, (const uint8_t *)bytes + done, part);
    }
    return true;
}

bool h5q_write_through(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    /* The cache changes even if the write fails, as the medium may then have any part of it. */
    for (size_t done = 0, part; done < size; done += part) {
        part = part_in_page(offset + done, size - done);
        page *p = cached_page(pages, (offset + done) / PAGE);
        if (p) memmove(p->bytes + (offset + done) % PAGE, (const uint8_t *)bytes + done, part);
    }
    return write_medium(pages, offset, bytes, size, err);
}

static int by_number(const void *a, const void *b) {
    return h5q_compare((*(page *const *)a)->number, (*(page *const *)b)->number);
}

/* Neighbouring pages go out in one write, with whatever lies between their changes. */
bool h5q_write_out(h5q_pages *pages, h5q_error *err) {
    h5q_vector_sort(&pages->dirty, sizeof(page *), by_number);
    page **dirty = pages->dirty.items;
    for (size_t first = 0, end; first < pages->dirty.count; first = end) {
        for (end = first + 1; end < pages->dirty.count && end - first < PIECE_BYTES / PAGE; end++)
            if (dirty[end]->number != dirty[end - 1]->number + 1) break;
        const uint8_t *bytes = dirty[first]->bytes;
        if (end > first + 1) {
            bytes = h5q_buffer_reserve(&pages->staging, PIECE_BYTES, err);
            if (!bytes) return false;
            for (size_t i = first; i < end; i++)
                memcpy(pages->staging.data + (i - first) * PAGE, dirty[i]->bytes, PAGE);
        }
        size_t start = dirty[first]->dirty_start, stop = (end - first - 1) * PAGE + dirty[end - 1]->dirty_end;
        if (!write_medium(pages, dirty[first]->number * PAGE + start, bytes + start, stop - start, err))
            return false;
    }
    while (pages->dirty.count) dirty[--pages->dirty.count]->dirty_end = 0;
    return true;
}

static void empty_cache(h5q_pages *pages) {
    uint64_t zero, number;
    for (size_t i = 0; h5q_map_next(&pages->pages, &i, &zero, &number);)
        keep_spare(pages, cached_page(pages, number));
    h5q_map_free(&pages->pages);
    pages->dirty.count = 0;
}

bool h5q_trim_pages(h5q_pages *pages, h5q_error *err) {
    enum { MOST_DIRTY = MOST_PAGES / 8 }; /* few enough to be written out from the core's cache */
    /* Pages that have had only a few bytes each, as from one column, are likely to be written again. */
    bool is_done_with =
        pages->dirty.count >= MOST_DIRTY && pages->dirty_bytes >= pages->dirty.count * PAGE / 4;
    if ((pages->pages.count < MOST_PAGES && !is_done_with) || !owns_medium(pages)) return true;
    if (!h5q_write_out(pages, err)) return false;
    empty_cache(pages);
    return true;
}

bool h5q_resize_medium(h5q_pages *pages, uint64_t size, h5q_error *err) {
    assert(pages->dirty.count == 0 && owns_medium(pages));
    if (size == pages->medium_size && size >= pages->written_end) return true;
    pages->is_unsynced = true;
    if (!succeeded(pages->medium.resize(pages->medium.context, size), H5Q_NO_ADDRESS, err)) return false;
    if (pages->written_end > h5q_add(size, PIECE_BYTES)) {
        empty_cache(pages);
    } else {
        for (uint64_t at = size; at < pages->written_end; at += PAGE - at % PAGE) {
            page *p = cached_page(pages, at / PAGE);
            if (p) memset(p->bytes + at % PAGE, 0, PAGE - at % PAGE);
        }
    }
    pages->medium_size = size;
    pages->written_end = h5q_min(pages->written_end, size);
    return true;
}

/* ---- Raw data ---- */

bool h5q_write_raw(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    if (size > LARGEST_CACHED && owns_medium(pages))
        return h5q_write_through(pages, offset, bytes, size, err);
    return h5q_trim_pages(pages, err) && h5q_write_pages(pages, offset, bytes, size, err);
}

bool h5q_write_repeated(h5q_pages *pages, h5q_extent where, const uint8_t *element, size_t element_size,
                        h5q_error *err) {
    if (!element)
        where.size = h5q_min(where.size, pages->written_end - h5q_min(pages->written_end, where.offset));
    if (where.size == 0) return true;
    size_t piece = h5q_min(where.size, h5q_round_up(PIECE_BYTES, element_size));
    uint8_t *copies = h5q_alloc(piece, err);
    if (!copies) return false;
    h5q_repeat_element(copies, piece, element, element_size);
    for (uint64_t done = 0; done < where.size && h5q_ok(err); done += piece)
        h5q_write_raw(pages, where.offset + done, copies, h5q_min(piece, where.size - done), err);
    free(copies);
    return h5q_ok(err);
}

bool h5q_copy_raw(h5q_pages *pages, h5q_extent from, uint64_t to, h5q_error *err) {
    uint8_t *bytes = h5q_alloc(h5q_min(from.size, PIECE_BYTES), err);
    for (uint64_t done = 0; bytes && done < from.size && h5q_ok(err); done += PIECE_BYTES) {
        size_t size = h5q_min(PIECE_BYTES, from.size - done);
        if (h5q_read_pages(pages, from.offset + done, bytes, size, err))
            h5q_write_raw(pages, to + done, bytes, size, err);
    }
    free(bytes);
    return h5q_ok(err);
}

/* ---- Held structures ---- */

const h5q_held *h5q_held_at(const h5q_pages *pages, uint64_t offset) {
    return h5q_map_pointer(&pages->held, 0, offset);
}

bool h5q_hold(h5q_pages *pages, uint64_t offset, h5q_span bytes, bool is_object_header, h5q_error *err) {
    h5q_held *old = h5q_map_pointer(&pages->held, 0, offset),
             *held = h5q_alloc(sizeof *held + bytes.size, err);
    if (!held) return false;
    held->size = bytes.size;
    held->is_object_header = is_object_header;
    memcpy(held->bytes, bytes.data, bytes.size);
    bool is_held = h5q_map_put(&pages->held, 0, offset, (uintptr_t)held, err);
    free(is_held ? old : held);
    return is_held;
}

void h5q_drop_held(h5q_pages *pages, uint64_t offset) {
    free(h5q_map_pointer(&pages->held, 0, offset));
    h5q_map_remove(&pages->held, 0, offset);
}

void h5q_drop_all_held(h5q_pages *pages) {
    uint64_t zero, offset;
    for (size_t i = 0; h5q_map_next(&pages->held, &i, &zero, &offset);)
        free(h5q_map_pointer(&pages->held, 0, offset));
    h5q_map_free(&pages->held);
}

/* ---- The store ---- */

static bool read_store(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    h5q_pages *pages = (h5q_pages *)store;
    if (!h5q_read_pages(pages, offset, buffer, count, err)) return false;
    const h5q_held *held = h5q_held_at(pages, offset);
    if (held) memcpy(buffer, held->bytes, h5q_min(held->size, count));
    return true;
}

static void keep_open(h5q_store *store) {
    (void)store;
}

void h5q_init_pages(h5q_pages *pages, const h5q_medium *medium, uint64_t size) {
    *pages = (h5q_pages){.store = {.size = size, .read = read_store, .close = keep_open},
                         .medium = *medium,
                         .medium_size = size,
                         .written_end = size};
    h5q_init_lock(&pages->lock);
    pages->fork_count = h5q_fork_count();
}

void h5q_drop_pages(h5q_pages *pages) {
    empty_cache(pages);
    h5q_drop_all_held(pages);
}

void h5q_free_pages(h5q_pages *pages) {
    h5q_drop_pages(pages);
    for (page *p = pages->spares, *next; p; p = next) {
        next = p->next_spare;
        free(p);
    }
    h5q_vector_free(&pages->dirty);
    h5q_buffer_free(&pages->staging);
    h5q_destroy_lock(&pages->lock);
}
