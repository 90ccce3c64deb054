#include "cli/ddl/regions.h"

#include "core/base/checked.h"

#include <string.h>

uint64_t region_item_count(const h5q_region *region) {
    if (region->kind != H5Q_REGION_REGULAR) return region->count;
    uint64_t count = 1;
    for (const h5q_range *r = region->ranges; r < region->ranges + region->rank; r++) {
        if (r->count == H5Q_UNLIMITED || r->block == H5Q_UNLIMITED || r->block == 0) return 0;
        count = h5q_mul(count, r->count);
    }
    return count;
}

void region_item(const h5q_region *region, uint64_t index, h5q_range *ranges) {
    unsigned rank = region->rank;
    for (unsigned d = rank; d--;) {
        if (region->kind == H5Q_REGION_POINTS) {
            ranges[d] = (h5q_range){region->coordinates[index * rank + d], 1, 1, 1};
        } else if (region->kind == H5Q_REGION_BLOCKS) {
            const uint64_t *first = region->coordinates + 2 * index * rank;
            ranges[d] = (h5q_range){first[d], 1, 1, first[rank + d] - first[d] + 1};
        } else {
            h5q_range r = region->ranges[d];
            ranges[d] = (h5q_range){r.start + index % r.count * r.stride, 1, 1, r.block};
            index /= r.count;
        }
    }
}

/* The pattern that the blocks would have to form: the first gives each start and size, and those that
 * differ from it in one dimension alone give that dimension's stride and count. */
static void guess_pattern(const h5q_region *region, h5q_range *ranges) {
    h5q_range other[H5Q_MAX_RANK];
    region_item(region, 0, ranges);
    uint64_t step = 1;
    for (unsigned d = region->rank; d--; step *= ranges[d].count) {
        for (uint64_t index = step; index < region->count; index += step, ranges[d].count++) {
            region_item(region, index, other);
            if (other[d].start <= ranges[d].start) break;
            if (ranges[d].count == 1) ranges[d].stride = other[d].start - ranges[d].start;
        }
    }
}

bool region_as_pattern(const h5q_region *region, h5q_range *ranges) {
    if (region->kind == H5Q_REGION_REGULAR) memcpy(ranges, region->ranges, region->rank * sizeof *ranges);
    if (region->kind != H5Q_REGION_BLOCKS || region->count == 0) return region->kind == H5Q_REGION_REGULAR;
    guess_pattern(region, ranges);
    h5q_region pattern = {.kind = H5Q_REGION_REGULAR, .rank = region->rank, .ranges = ranges};
    if (region_item_count(&pattern) != region->count) return false;
    for (size_t i = 0; i < region->count; i++) {
        h5q_range stored[H5Q_MAX_RANK], expected[H5Q_MAX_RANK];
        region_item(region, i, stored);
        region_item(&pattern, i, expected);
        if (memcmp(stored, expected, region->rank * sizeof *stored) != 0) return false;
    }
    return true;
}
