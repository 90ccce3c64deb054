#include "core/io/remote/plan.h"

#include "core/base/checked.h"

#include <assert.h>
#include <string.h>

enum { LONGEST_PLAN = 1 << 17 };

static void remove_wanted(h5q_plan *plan, size_t first, size_t end) {
    h5q_wanted *wanted = plan->wanted.items;
    assert(wanted && first < end && end <= plan->wanted.count);
    memmove(wanted + first, wanted + end, (plan->wanted.count - end) * sizeof *wanted);
    plan->wanted.count -= end - first;
}

static bool is_held(const h5q_cached_file *file, uint64_t start, uint64_t end) {
    for (const h5q_cached_range *range; start < end; start = range->end)
        if (!(range = h5q_range_at(file, start))) return false;
    return true;
}

/* The position after the latest extent that holds `offset`, or 0 if none does. The latest counts, as an
 * earlier one may be left from a read that was given up. */
static size_t end_of_mention(const h5q_plan *plan, const h5q_cached_file *file, uint64_t offset) {
    const h5q_wanted *wanted = plan->wanted.items;
    size_t end = plan->wanted.count;
    while (end &&
           (wanted[end - 1].file != file || offset < wanted[end - 1].start || offset >= wanted[end - 1].end))
        end--;
    return end;
}

static bool contains(const h5q_wanted *w, const h5q_cached_file *file, uint64_t start, uint64_t end) {
    return w->file == file && w->start <= start && end <= w->end;
}

/* How many extents at the start are held, or repeat a stretch of the plan. A scan announces many boxes, and
 * the read of each announces its own again; it must not be fetched without those that follow. */
static size_t count_known(const h5q_plan *plan, const h5q_cached_file *file, const h5q_extent *extents,
                          size_t count) {
    const h5q_wanted *wanted = plan->wanted.items;
    size_t next = 0; /* in the plan, after the last that was repeated */
    for (size_t i = 0; i < count; i++) {
        uint64_t start = extents[i].offset;
        uint64_t end = h5q_min(h5q_add(start, extents[i].size), file->resource->size);
        if (next && contains(&wanted[next - 1], file, start, end)) continue;
        if (next && next < plan->wanted.count && contains(&wanted[next], file, start, end)) {
            next++;
            continue;
        }
        if (is_held(file, start, end)) continue;
        next = next ? 0 : end_of_mention(plan, file, start);
        if (!next || !contains(&wanted[next - 1], file, start, end)) return i;
    }
    return count;
}

void h5q_add_to_plan(h5q_plan *plan, h5q_cached_file *file, const h5q_extent *extents, size_t count,
                     h5q_content content) {
    if (content == H5Q_RAW_DATA) {
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++) total = h5q_add(total, extents[i].size);
        file->plan_size = h5q_max(total, file->plan_size / 2);
    }
    h5q_error ignored;
    size_t added = 0;
    /* Once something must be fetched, what is held now may be gone before its turn comes. */
    const h5q_extent *first = extents + count_known(plan, file, extents, count);
    for (const h5q_extent *e = first; e < extents + count && added < LONGEST_PLAN / 2; e++) {
        uint64_t end = h5q_min(h5q_add(e->offset, e->size), file->resource->size);
        if (e->offset >= end) continue;
        h5q_wanted *last = added ? (h5q_wanted *)plan->wanted.items + plan->wanted.count - 1 : NULL;
        if (last && last->end == e->offset) {
            last->end = end;
            continue;
        }
        if (plan->wanted.count == LONGEST_PLAN) remove_wanted(plan, 0, LONGEST_PLAN / 2);
        h5q_wanted *next = h5q_vector_push(&plan->wanted, sizeof *next, h5q_clear(&ignored));
        if (!next) return;
        *next = (h5q_wanted){.file = file, .start = e->offset, .end = end, .follows_last = added++ > 0};
    }
}

/* The most that fetching `b` adds to fetching `a`. */
static uint64_t added_cost(const h5q_wanted *a, const h5q_wanted *b, uint64_t gap) {
    if (a->file != b->file || b->start > a->end + gap || a->start > b->end + gap)
        return b->end - b->start + gap;
    return (a->start - h5q_min(a->start, b->start)) + (h5q_max(a->end, b->end) - a->end);
}

bool h5q_take_from_plan(h5q_plan *plan, const h5q_cached_file *file, uint64_t offset, uint64_t room,
                        uint64_t gap, h5q_vector *taken) {
    h5q_wanted *wanted = plan->wanted.items;
    size_t end = end_of_mention(plan, file, offset);
    if (!end) return false;

    size_t first = end - 1;
    uint64_t cost = wanted[first].end - wanted[first].start;
    h5q_error ignored;
    h5q_clear(&ignored);
    if (cost > room) {
        /* A long extent is taken a part at a time. Threads come to it a little out of order. */
        h5q_wanted *part = h5q_vector_push(taken, sizeof *part, &ignored), *rest = &wanted[first];
        if (!part) return false;
        *part = *rest;
        if (offset - part->start > room / 2) part->start = offset;
        part->end = h5q_min(part->end, part->start + room);
        if (part->start == rest->start) rest->start = part->end;
        return true;
    }
    for (; end < plan->wanted.count; end++) {
        uint64_t more = added_cost(&wanted[end - 1], &wanted[end], gap);
        if (more > room - cost) break;
        cost += more;
    }
    for (; first && wanted[first].follows_last; first--) {
        uint64_t more = added_cost(&wanted[first], &wanted[first - 1], gap);
        if (more > room - cost) break;
        cost += more;
    }
    for (size_t i = first; i < end; i++) {
        h5q_wanted *next = h5q_vector_push(taken, sizeof *next, &ignored);
        if (next) *next = wanted[i];
    }
    remove_wanted(plan, first, end);
    return true;
}
