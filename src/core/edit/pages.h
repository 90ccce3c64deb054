/* The store of a file under edit: a cache of pages in front of the medium, which gathers small writes.
 *
 * Whatever is written here may reach the medium at any time. The new bytes of a structure that the last
 * commit needs are therefore "held" instead: reads see them, and only a commit writes them. */
#ifndef H5Q_CORE_EDIT_PAGES_H
#define H5Q_CORE_EDIT_PAGES_H

#include "core/base/lock.h"
#include "core/base/map.h"
#include "core/base/memory.h"
#include "core/io/store.h"
#include "h5quill_edit.h"

enum { H5Q_PAGE_CACHE_BYTES = 16 << 20 };

/* Any number of threads may read while none writes. */
typedef struct {
    h5q_store store; /* closing it does nothing */
    h5q_medium medium;
    uint64_t medium_size;
    uint64_t written_end; /* all that follows reads as zeros */
    bool is_unsynced;     /* the medium has been changed since it was last synced */
    unsigned fork_count;  /* of the one process that may change the medium */

    h5q_lock lock; /* guards `pages` and `spares` among readers */
    h5q_map pages; /* from a page's number to the page */
    struct h5q_page *spares;
    h5q_vector dirty;     /* of pointers to pages */
    uint64_t dirty_bytes; /* that were written to those, counting repeats */
    h5q_map held;         /* from an offset to an h5q_held */
    h5q_buffer staging;
} h5q_pages;

void h5q_init_pages(h5q_pages *pages, const h5q_medium *medium, uint64_t size);
void h5q_free_pages(h5q_pages *pages);

/* All of these take offsets in the file, not addresses. */

/* As the store's `read`, but without what is held. */
bool h5q_read_pages(h5q_pages *pages, uint64_t offset, void *buffer, size_t size, h5q_error *err);

/* This never writes to the medium, so a full disk cannot stop it half way through a structure. */
bool h5q_write_pages(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err);
/* One write to the medium, now. */
bool h5q_write_through(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err);
/* For raw data: through if it is large, and otherwise to the cache, which is kept within its bounds. */
bool h5q_write_raw(h5q_pages *pages, uint64_t offset, const void *bytes, size_t size, h5q_error *err);
/* Copies of one element as raw data, or zeros if that is NULL. */
bool h5q_write_repeated(h5q_pages *pages, h5q_extent where, const uint8_t *element, size_t element_size,
                        h5q_error *err);
bool h5q_copy_raw(h5q_pages *pages, h5q_extent from, uint64_t to, h5q_error *err);

/* Write out and empty the cache, if it has outgrown its bounds. */
bool h5q_trim_pages(h5q_pages *pages, h5q_error *err);
/* Write to the medium all that the cache has for it. */
bool h5q_write_out(h5q_pages *pages, h5q_error *err);
/* Forget the cache, written or not, and all that is held. */
void h5q_drop_pages(h5q_pages *pages);

bool h5q_resize_medium(h5q_pages *pages, uint64_t size, h5q_error *err);
/* It does nothing if the medium has not changed. */
bool h5q_sync_medium(h5q_pages *pages, h5q_error *err);

/* A read sees these bytes if it starts exactly at their offset, as every read of a structure does. */
typedef struct {
    size_t size;
    bool is_object_header; /* or else the header of a fractal heap */
    uint8_t bytes[];
} h5q_held;

bool h5q_hold(h5q_pages *pages, uint64_t offset, h5q_span bytes, bool is_object_header, h5q_error *err);
/* NULL if nothing is held there. */
const h5q_held *h5q_held_at(const h5q_pages *pages, uint64_t offset);
void h5q_drop_held(h5q_pages *pages, uint64_t offset);
void h5q_drop_all_held(h5q_pages *pages);

#endif
