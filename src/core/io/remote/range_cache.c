#include "core/io/remote/range_cache.h"

#include "core/base/checked.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A reader may stop before the end of its plan, so its ranges are not kept for it for ever. */
enum { BATCHES_TO_AWAIT = 64 };

/* The position of the first range that ends after `offset`. */
static size_t position_of(const h5q_cached_file *file, uint64_t offset) {
    h5q_cached_range *const *ranges = file->ranges.items;
    size_t low = 0, high = file->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges[middle]->end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

h5q_cached_range *h5q_range_from(const h5q_cached_file *file, uint64_t offset) {
    size_t at = position_of(file, offset);
    return at < file->ranges.count ? ((h5q_cached_range **)file->ranges.items)[at] : NULL;
}

h5q_cached_range *h5q_range_at(const h5q_cached_file *file, uint64_t offset) {
    h5q_cached_range *range = h5q_range_from(file, offset);
    return range && range->start <= offset ? range : NULL;
}

h5q_extent h5q_hole_around(const h5q_cached_file *file, uint64_t offset) {
    h5q_cached_range *const *ranges = file->ranges.items;
    size_t next = position_of(file, offset);
    uint64_t start = next ? ranges[next - 1]->end : 0;
    uint64_t end = next < file->ranges.count ? ranges[next]->start : file->resource->size;
    assert(start <= offset && offset < end);
    return (h5q_extent){start, end - start};
}

/* A tiny range counts as a page, which bounds their number. */
static uint64_t cost_of(const h5q_cached_range *range) {
    return h5q_max(range->end - range->start, H5Q_REMOTE_PAGE);
}

static void link_range(h5q_range_cache *cache, h5q_cached_range *range) {
    h5q_range_list *list = &cache->lists[range->content];
    range->older = list->newest;
    range->newer = NULL;
    range->last_batch = cache->batch;
    *(list->newest ? &list->newest->newer : &list->oldest) = range;
    list->newest = range;
    list->bytes += cost_of(range);
}

static void unlink_range(h5q_range_cache *cache, h5q_cached_range *range) {
    h5q_range_list *list = &cache->lists[range->content];
    *(range->older ? &range->older->newer : &list->oldest) = range->newer;
    *(range->newer ? &range->newer->older : &list->newest) = range->older;
    list->bytes -= cost_of(range);
}

h5q_cached_range *h5q_add_range(h5q_range_cache *cache, h5q_cached_file *file, h5q_extent extent,
                                h5q_content content, h5q_error *err) {
    size_t at = position_of(file, extent.offset), later = file->ranges.count - at;
    h5q_cached_range *range = h5q_alloc(sizeof *range, err);
    if (!range || !h5q_vector_push(&file->ranges, sizeof(void *), err)) {
        free(range);
        return NULL;
    }
    h5q_cached_range **slot = (h5q_cached_range **)file->ranges.items + at;
    memmove(slot + 1, slot, later * sizeof(void *));
    *slot = range;
    *range =
        (h5q_cached_range){.file = file, .start = extent.offset, .end = extent.offset, .content = content};
    link_range(cache, range);
    h5q_extend_range(cache, range, extent.offset + extent.size);
    assert(extent.size && (!later || range->end <= slot[1]->start));
    return range;
}

void h5q_extend_range(h5q_range_cache *cache, h5q_cached_range *range, uint64_t end) {
    assert(!range->bytes && end >= range->end);
    if (range->content == H5Q_METADATA) range->file->metadata_fetched += end - range->end;
    unlink_range(cache, range);
    range->end = end;
    link_range(cache, range);
}

void h5q_drop_range(h5q_range_cache *cache, h5q_cached_range *range) {
    h5q_vector *ranges = &range->file->ranges;
    size_t at = position_of(range->file, range->start);
    h5q_cached_range **slot = (h5q_cached_range **)ranges->items + at;
    assert(*slot == range);
    memmove(slot, slot + 1, (--ranges->count - at) * sizeof(void *));
    unlink_range(cache, range);
    free(range->bytes);
    free(range);
}

void h5q_refresh_range(h5q_range_cache *cache, h5q_cached_range *range) {
    unlink_range(cache, range);
    link_range(cache, range);
}

static uint64_t page_size(const h5q_cached_range *range) {
    return h5q_max(H5Q_REMOTE_PAGE, h5q_divide_up(range->end - range->start, H5Q_PAGES_PER_RANGE));
}

static bool is_used(const h5q_cached_range *range, uint64_t page) {
    return range->used[page / 8] >> page % 8 & 1;
}

void h5q_read_range(h5q_range_cache *cache, h5q_cached_range *range, uint64_t offset, uint8_t *buffer,
                    size_t count) {
    assert(range->bytes && offset >= range->start && count <= range->end - offset);
    uint64_t skipped = offset - range->start, size = page_size(range);
    memcpy(buffer, range->bytes + skipped, count);
    for (uint64_t page = skipped / size; page * size < skipped + count; page++) {
        if (range->content == H5Q_METADATA && !is_used(range, page)) range->file->metadata_used += size;
        range->used[page / 8] |= (uint8_t)(1U << page % 8);
    }
    range->awaited -= h5q_min(range->awaited, count);
    h5q_refresh_range(cache, range);
}

uint64_t h5q_bytes_used(const h5q_cached_file *file, uint64_t start, uint64_t end) {
    uint64_t used = 0;
    for (const h5q_cached_range *range; (range = h5q_range_from(file, start)) && range->start < end;) {
        uint64_t size = page_size(range), stop = h5q_min(range->end, end);
        for (uint64_t at = h5q_max(start, range->start), next; at < stop; at = next) {
            uint64_t page = (at - range->start) / size;
            next = h5q_min(range->start + (page + 1) * size, stop);
            if (is_used(range, page)) used += next - at;
        }
        start = range->end;
    }
    return used;
}

static bool must_stay(const h5q_range_cache *cache, const h5q_cached_range *range) {
    if (!range->bytes || range->is_pinned) return true;
    return range->content == H5Q_RAW_DATA && range->awaited &&
           cache->batch - range->last_batch < BATCHES_TO_AWAIT;
}

/* A batch gets half of the free room, so that readers of other datasets find room too. */
uint64_t h5q_room_for(const h5q_range_cache *cache, h5q_content content) {
    uint64_t half = cache->budget / 2, share = half, taken = 0;
    if (content == H5Q_RAW_DATA) share = cache->budget - h5q_min(cache->lists[H5Q_METADATA].bytes, half);
    for (const h5q_cached_range *range = cache->lists[content].oldest; range; range = range->newer)
        if (must_stay(cache, range)) taken += cost_of(range);
    return (share - h5q_min(taken, share)) / 2;
}

static void trim_list(h5q_range_cache *cache, h5q_content content, uint64_t kept) {
    const h5q_range_list *list = &cache->lists[content];
    for (h5q_cached_range *range = list->oldest, *newer; range && list->bytes > kept; range = newer) {
        if (cache->lists[H5Q_METADATA].bytes + cache->lists[H5Q_RAW_DATA].bytes <= cache->budget) return;
        newer = range->newer;
        if (!must_stay(cache, range)) h5q_drop_range(cache, range);
    }
}

/* Either kind may fill the cache, but no amount of raw data takes the half that belongs to metadata. */
void h5q_trim_ranges(h5q_range_cache *cache) {
    trim_list(cache, H5Q_RAW_DATA, cache->budget / 2);
    trim_list(cache, H5Q_METADATA, cache->budget / 2);
    trim_list(cache, H5Q_RAW_DATA, 0);
}

void h5q_abandon_fetches(h5q_range_cache *cache) {
    for (h5q_content content = H5Q_METADATA; content <= H5Q_RAW_DATA; content++) {
        for (h5q_cached_range *range = cache->lists[content].oldest, *newer; range; range = newer) {
            newer = range->newer;
            range->is_pinned = false;
            range->awaited = 0;
            if (!range->bytes) h5q_drop_range(cache, range);
        }
    }
}
