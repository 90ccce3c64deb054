#include "core/io/extents.h"

/* Extend `earlier` over `later` if that starts inside it or at its end. */
static bool absorb(h5q_extent *earlier, h5q_extent later) {
    if (later.offset < earlier->offset || later.offset > h5q_extent_end(*earlier)) return false;
    earlier->size = h5q_max(h5q_extent_end(*earlier), h5q_extent_end(later)) - earlier->offset;
    return true;
}

void h5q_include_extent(h5q_vector *extents, h5q_extent extent, h5q_error *err) {
    enum { FEWEST_WORTH_MERGING = 1024 };
    if (!extent.size) return;
    if (extents->count && absorb((h5q_extent *)extents->items + extents->count - 1, extent)) return;
    if (extents->count == extents->capacity && extents->count >= FEWEST_WORTH_MERGING) {
        h5q_merge_extents(extents);
        /* Without room for as many again, the next merge would come too soon. */
        if (extents->count > extents->capacity / 2 && !h5q_vector_grow(extents, sizeof extent, err)) return;
    }
    h5q_vector_add(extents, &extent, sizeof extent, err);
}

static int by_offset(const void *a, const void *b) {
    return h5q_compare(((const h5q_extent *)a)->offset, ((const h5q_extent *)b)->offset);
}

void h5q_merge_extents(h5q_vector *extents) {
    h5q_vector_sort(extents, sizeof(h5q_extent), by_offset);
    h5q_extent *all = extents->items;
    size_t kept = 0;
    for (size_t i = 0; i < extents->count; i++)
        if (!kept || !absorb(&all[kept - 1], all[i])) all[kept++] = all[i];
    extents->count = kept;
}

size_t h5q_first_extent_after(const h5q_vector *extents, uint64_t offset) {
    size_t low = 0, high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (h5q_extent_end(h5q_extent_at(extents, middle)) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool h5q_overlaps_any(const h5q_vector *extents, h5q_extent extent) {
    size_t index = h5q_first_extent_after(extents, extent.offset);
    return index < extents->count && h5q_extent_at(extents, index).offset < h5q_extent_end(extent);
}
