/* The ranges of remote files that have been fetched or are on their way, and which of them to give up when
 * memory is short. The caller holds a lock around every call. */
#ifndef H5Q_CORE_IO_REMOTE_RANGE_CACHE_H
#define H5Q_CORE_IO_REMOTE_RANGE_CACHE_H

#include "core/base/memory.h"
#include "core/io/remote/resource.h"
#include "core/io/store.h"

/* Use is recorded by the page. A range is cut into longer pages if it would have too many. */
enum { H5Q_REMOTE_PAGE = 4 << 10, H5Q_PAGES_PER_RANGE = 512 };

typedef struct {
    h5q_resource *resource;
    h5q_vector ranges;                        /* of h5q_cached_range *, in order and without overlap */
    uint64_t metadata_fetched, metadata_used; /* in bytes, since it was opened */
    uint64_t unplanned_misses;                /* small reads that missed and were not planned */
    uint64_t plan_size;                       /* bytes of raw data lately announced at once */
} h5q_cached_file;

typedef struct h5q_cached_range {
    h5q_cached_file *file;
    uint64_t start, end;
    h5q_content content;
    uint8_t *bytes;   /* NULL while a thread fetches them */
    uint64_t awaited; /* bytes that were planned and have not been read yet */
    bool is_pinned;   /* the thread that fetches it has yet to read it */
    uint64_t last_batch;
    uint8_t used[H5Q_PAGES_PER_RANGE / 8];
    struct h5q_cached_range *older, *newer;
} h5q_cached_range;

typedef struct {
    h5q_cached_range *oldest, *newest;
    uint64_t bytes;
} h5q_range_list;

typedef struct {
    uint64_t budget;
    uint64_t batch;          /* counts the times that ranges were asked for together */
    h5q_range_list lists[2]; /* by h5q_content */
} h5q_range_cache;

/* The first range that ends after `offset`, or NULL. */
h5q_cached_range *h5q_range_from(const h5q_cached_file *file, uint64_t offset);
/* The range that holds `offset`, or NULL. */
h5q_cached_range *h5q_range_at(const h5q_cached_file *file, uint64_t offset);
/* The stretch that no range covers around an offset that none holds. */
h5q_extent h5q_hole_around(const h5q_cached_file *file, uint64_t offset);

/* Add a range, as yet without bytes, in a hole. It may be extended in that hole until it is fetched. */
h5q_cached_range *h5q_add_range(h5q_range_cache *cache, h5q_cached_file *file, h5q_extent extent,
                                h5q_content content, h5q_error *err);
void h5q_extend_range(h5q_range_cache *cache, h5q_cached_range *range, uint64_t end);
void h5q_drop_range(h5q_range_cache *cache, h5q_cached_range *range);

/* Make it the last to be given up. */
void h5q_refresh_range(h5q_range_cache *cache, h5q_cached_range *range);
/* Copy bytes out of a range, and record their use. */
void h5q_read_range(h5q_range_cache *cache, h5q_cached_range *range, uint64_t offset, uint8_t *buffer,
                    size_t count);
/* How many bytes from `start` to `end` lie in pages that are held and have been read. */
uint64_t h5q_bytes_used(const h5q_cached_file *file, uint64_t start, uint64_t end);

/* How many bytes may be fetched at once without pushing out any that are awaited. */
uint64_t h5q_room_for(const h5q_range_cache *cache, h5q_content content);
/* Give up ranges until the cache is within its budget, or all that are left are about to be read. */
void h5q_trim_ranges(h5q_range_cache *cache);
/* After a fork: forget what the parent's threads were doing. */
void h5q_abandon_fetches(h5q_range_cache *cache);

#endif
