#include "core/io/remote/batch.h"

#include "core/base/checked.h"
#include "core/io/remote/remote.h"

/* The widest gap that is fetched to save a request, and the most that one request asks for. */
typedef struct {
    uint64_t gap, longest;
    uint64_t metadata_gap; /* in place of `gap`, while not too much metadata lies unread */
} request_sizes;

/* With many requests in flight, one more costs about as much time as this gap. Long ranges come over several
 * connections, as one alone is slow on object stores. */
static const request_sizes usual_sizes = {.gap = 32 << 10, .longest = 2 << 20};
/* Under a rate limit, each request costs a good part of a second. */
static const request_sizes rate_limited_sizes = {.gap = 1 << 20, .longest = 16 << 20};

enum {
    /* The gap between two pieces of metadata often holds more metadata, which would need another batch. */
    METADATA_GAP = 128 << 10,
    SMALLEST_ROOM = 2 << 20,
    /* A structure's length is seldom known beforehand, and those that it points to tend to follow it. */
    METADATA_MARGIN = 8 << 10,
    LARGEST_METADATA_READ = 64 << 10,
    SMALLEST_GUESS = 32 << 10,
    LARGEST_BLOCK = 512 << 10,
    LARGEST_READ_AHEAD = 16 << 20,
    /* How much of a file's metadata ranges may lie unread before each kind of guess stops. */
    UNUSED_FOR_BLOCKS = 1 << 20,
    UNUSED_FOR_GAPS = 10 << 20
};

static uint64_t unused_metadata(const h5q_cached_file *file) {
    return file->metadata_fetched - h5q_min(file->metadata_used, file->metadata_fetched);
}

/* A reader that used most of the last n bytes will want the next n. It need not have used all of them,
 * because threads read a little out of order. */
static uint64_t read_ahead(const h5q_cached_file *file, uint64_t offset, uint64_t room) {
    for (uint64_t n = LARGEST_READ_AHEAD; n >= SMALLEST_GUESS; n /= 2)
        if (n <= room && h5q_bytes_used(file, offset - h5q_min(n, offset), offset) >= n / 4 * 3) return n;
    return 0;
}

/* Metadata tends to lie near more of it, on either side. The block that is fetched around a read that
 * nobody planned grows with the number of those, for as long as blocks turn out to be used. */
static uint64_t block_size(h5q_cached_file *file) {
    if (unused_metadata(file) > UNUSED_FOR_BLOCKS + file->metadata_used) return H5Q_REMOTE_PAGE;
    uint64_t doublings = h5q_min(file->unplanned_misses++ / 2, h5q_log2(LARGEST_BLOCK / SMALLEST_GUESS));
    return (uint64_t)SMALLEST_GUESS << doublings;
}

/* Grow `w` to whole blocks and by `margin` at its end, but not past ranges that are held. */
static void widen(h5q_wanted *w, uint64_t block, uint64_t margin) {
    if (!h5q_range_at(w->file, w->start))
        w->start = h5q_max(w->start - w->start % block, h5q_hole_around(w->file, w->start).offset);
    if (h5q_range_at(w->file, w->end - 1)) return;
    h5q_extent hole = h5q_hole_around(w->file, w->end - 1);
    w->end = h5q_min(h5q_round_up(w->end + margin, block), hole.offset + hole.size);
}

/* A sliver that is left between metadata would soon take a request of its own. */
static void close_slivers(h5q_wanted *w) {
    if (unused_metadata(w->file) >= UNUSED_FOR_GAPS) return;
    if (!h5q_range_at(w->file, w->start)) {
        h5q_extent hole = h5q_hole_around(w->file, w->start);
        if (w->start - hole.offset <= METADATA_GAP) w->start = hole.offset;
    }
    if (!h5q_range_at(w->file, w->end - 1)) {
        h5q_extent hole = h5q_hole_around(w->file, w->end - 1);
        if (hole.offset + hole.size - w->end <= METADATA_GAP) w->end = hole.offset + hole.size;
    }
}

/* List what the batch should bring, and tell which kind of content that is. */
static h5q_content list_wanted(const h5q_range_cache *cache, h5q_plan *plans, h5q_cached_file *file,
                               h5q_extent missed, uint64_t gap, h5q_vector *wanted, h5q_error *err) {
    uint64_t rooms[] = {[H5Q_METADATA] = h5q_max(h5q_room_for(cache, H5Q_METADATA), SMALLEST_ROOM),
                        [H5Q_RAW_DATA] = h5q_max(h5q_room_for(cache, H5Q_RAW_DATA), SMALLEST_ROOM)};
    /* Raw data comes first, as an extent of metadata may be a guess that reaches into values. */
    h5q_content content = H5Q_RAW_DATA;
    bool is_planned = h5q_take_from_plan(&plans[content], file, missed.offset, rooms[content], gap, wanted);
    if (!is_planned) {
        content = H5Q_METADATA;
        is_planned = h5q_take_from_plan(&plans[content], file, missed.offset, rooms[content], gap, wanted);
    }
    if (!is_planned && missed.size >= LARGEST_METADATA_READ) content = H5Q_RAW_DATA;
    for (size_t i = 0; content == H5Q_METADATA && i < wanted->count; i++)
        widen((h5q_wanted *)wanted->items + i, H5Q_REMOTE_PAGE, METADATA_MARGIN);

    /* A reader that plans nearly as far as we would guess has said where it will stop. */
    uint64_t ahead = read_ahead(file, missed.offset, rooms[content]);
    if (is_planned && content == H5Q_RAW_DATA && file->plan_size >= ahead / 4) ahead = 0;

    h5q_wanted *own = h5q_vector_push(wanted, sizeof *own, err);
    if (!own) return content;
    uint64_t size = h5q_min(missed.size, rooms[content]);
    *own = (h5q_wanted){.file = file, .start = missed.offset, .end = missed.offset + size};
    if (content == H5Q_METADATA)
        widen(own, is_planned ? H5Q_REMOTE_PAGE : block_size(file), h5q_max(ahead, METADATA_MARGIN));
    else
        widen(own, 1, ahead - h5q_min(ahead, size));
    own->is_guess = is_planned || ahead > size;
    return content;
}

static int by_position(const void *left, const void *right) {
    const h5q_wanted *a = left, *b = right;
    if (a->file != b->file) return h5q_compare((uintptr_t)a->file, (uintptr_t)b->file);
    return h5q_compare(a->start, b->start);
}

/* A batch takes longer once it has more requests than can be in flight. Such a batch may therefore spread the
 * whole allowance of unread bytes over its gaps. */
static uint64_t metadata_gap(const h5q_cached_file *file, size_t extents) {
    uint64_t allowance = UNUSED_FOR_GAPS - h5q_min(unused_metadata(file), UNUSED_FOR_GAPS);
    return h5q_max(METADATA_GAP, extents > H5Q_MOST_REQUESTS ? allowance / extents : 0);
}

static uint64_t gap_after(const h5q_cached_range *range, request_sizes sizes) {
    bool is_generous = range->content == H5Q_METADATA && unused_metadata(range->file) < UNUSED_FOR_GAPS;
    return is_generous ? h5q_max(sizes.gap, sizes.metadata_gap) : sizes.gap;
}

/* Whether the latest range of the batch should grow to take in the bytes at `offset`. */
static bool is_worth_joining(const h5q_cached_range *last, const h5q_cached_file *file, uint64_t offset,
                             request_sizes sizes) {
    if (!last || last->file != file || last->end != h5q_hole_around(file, offset).offset) return false;
    return offset - last->end <= gap_after(last, sizes) && offset - last->start < sizes.longest;
}

static h5q_cached_range *add_to_batch(h5q_range_cache *cache, h5q_cached_file *file, h5q_extent extent,
                                      h5q_content content, h5q_vector *batch, h5q_error *err) {
    h5q_cached_range **slot = h5q_vector_push(batch, sizeof(void *), err);
    if (!slot) return NULL;
    *slot = h5q_add_range(cache, file, extent, content, err);
    if (!*slot) batch->count--;
    return *slot;
}

/* See that ranges cover all of `w`, which starts no earlier than those before it. */
static bool cover(h5q_range_cache *cache, const h5q_wanted *w, h5q_content content, request_sizes sizes,
                  h5q_vector *batch, h5q_error *err) {
    for (uint64_t at = w->start; at < w->end;) {
        h5q_cached_range *range = h5q_range_at(w->file, at);
        if (range) {
            h5q_refresh_range(cache, range);
        } else {
            h5q_extent hole = h5q_hole_around(w->file, at);
            uint64_t end = h5q_min(w->end, hole.offset + hole.size);
            range = batch->count ? ((h5q_cached_range **)batch->items)[batch->count - 1] : NULL;
            if (is_worth_joining(range, w->file, at, sizes)) {
                h5q_extend_range(cache, range, h5q_min(end, range->start + sizes.longest));
            } else {
                h5q_extent extent = {at, h5q_min(end - at, sizes.longest)};
                range = add_to_batch(cache, w->file, extent, content, batch, err);
                if (!range) return false;
            }
        }
        if (!w->is_guess) range->awaited += h5q_min(range->end, w->end) - at;
        at = range->end;
    }
    return true;
}

bool h5q_choose_batch(h5q_range_cache *cache, h5q_plan *plans, h5q_cached_file *file, h5q_extent missed,
                      bool is_rate_limited, h5q_vector *batch, h5q_error *err) {
    cache->batch++;
    if (file->resource->ignores_ranges)
        return add_to_batch(cache, file, (h5q_extent){0, file->resource->size}, H5Q_METADATA, batch, err);

    request_sizes sizes = is_rate_limited ? rate_limited_sizes : usual_sizes;
    h5q_vector wanted = {0};
    h5q_content content = list_wanted(cache, plans, file, missed, sizes.gap, &wanted, err);
    sizes.metadata_gap = metadata_gap(file, wanted.count);
    for (size_t i = 0; content == H5Q_METADATA && i < wanted.count; i++)
        close_slivers((h5q_wanted *)wanted.items + i);
    h5q_vector_sort(&wanted, sizeof(h5q_wanted), by_position);
    for (size_t i = 0; i < wanted.count && h5q_ok(err); i++)
        cover(cache, (h5q_wanted *)wanted.items + i, content, sizes, batch, err);
    h5q_vector_free(&wanted);

    h5q_cached_range **ranges = batch->items, *needed = h5q_range_at(file, missed.offset);
    for (size_t i = 1; i < batch->count; i++) {
        if (ranges[i] != needed) continue;
        ranges[i] = ranges[0];
        ranges[0] = needed;
    }
    return h5q_ok(err);
}
