#include "core/format/dataset_rules.h"

#include "core/base/checked.h"

#include <string.h>

const char *h5q_shape_problem(const h5q_shape *shape) {
    for (unsigned d = 0; d < shape->rank; d++)
        if (shape->dims[d] > INT64_MAX) return "a dimension is 2^63 or more";
    return NULL;
}

static bool may_grow(const h5q_shape *shape) {
    return shape->rank && memcmp(shape->dims, shape->max_dims, shape->rank * sizeof *shape->dims) != 0;
}

/* ---- Virtual mappings ---- */

bool h5q_is_numbered_name(const char *name) {
    for (const char *p = name; (p = strchr(p, '%')) && p[1]; p += 2)
        if (p[1] == 'b') return true;
    return false;
}

typedef struct {
    bool is_known;            /* "all" of a source has as many elements as that source turns out to have */
    unsigned unlimited_count; /* of dimensions */
    uint64_t elements;        /* in the limited dimensions */
    uint64_t block;           /* of the unlimited dimension, or else 1 */
} region_size;

static region_size measure(const h5q_region *region) {
    region_size size = {.is_known = region->kind != H5Q_REGION_ALL, .block = 1};
    if (region->kind == H5Q_REGION_REGULAR) {
        size.elements = 1;
        for (const h5q_range *range = region->ranges; range < region->ranges + region->rank; range++) {
            size.unlimited_count += h5q_is_unlimited(*range);
            if (h5q_is_unlimited(*range))
                size.block = range->block;
            else
                size.elements = h5q_mul(size.elements, h5q_mul(range->count, range->block));
        }
    }
    for (size_t i = 0; region->kind == H5Q_REGION_BLOCKS && i < region->count; i++) {
        const uint64_t *first = region->coordinates + 2 * i * region->rank, *last = first + region->rank;
        uint64_t elements = 1;
        for (unsigned d = 0; d < region->rank; d++)
            elements = h5q_mul(elements, h5q_add(last[d] - first[d], 1));
        size.elements = h5q_add(size.elements, elements);
    }
    return size;
}

/* Along an unlimited dimension the shape follows the mapping, so that dimension is not checked. */
static bool lies_inside(const h5q_region *region, const h5q_shape *shape) {
    for (unsigned d = 0; region->kind == H5Q_REGION_REGULAR && d < region->rank; d++) {
        h5q_range range = region->ranges[d];
        if (h5q_is_unlimited(range) || range.count == 0 || range.block == 0) continue;
        if (h5q_add(h5q_add(range.start, h5q_mul(range.count - 1, range.stride)), range.block) >
            shape->dims[d])
            return false;
    }
    for (size_t i = 0; region->kind == H5Q_REGION_BLOCKS && i < 2 * region->count * region->rank; i++)
        if (region->coordinates[i] >= shape->dims[i % region->rank]) return false;
    return true;
}

static const char *mapping_problem(const h5q_mapping *mapping, const h5q_shape *shape) {
    const h5q_region *region = &mapping->target;
    if (region->kind >= H5Q_REGION_POINTS && region->rank != shape->rank)
        return "a mapping has another rank than its virtual dataset";
    if (!lies_inside(region, shape))
        return "a mapping's target lies outside the shape of its virtual dataset";

    region_size source = measure(&mapping->source), target = measure(region);
    if (region->kind == H5Q_REGION_ALL) {
        target.is_known = !may_grow(shape);
        target.elements = shape->elements;
    }
    if (source.unlimited_count > 1 || target.unlimited_count > 1)
        return "a mapping is unlimited in more than one dimension";
    if (source.unlimited_count > target.unlimited_count)
        return "a mapping has an unlimited source for a limited target";

    /* With an unlimited target and a limited source, each block of the target has a source of its own. */
    bool has_many_sources = target.unlimited_count > source.unlimited_count;
    if (has_many_sources != (h5q_is_numbered_name(mapping->file) || h5q_is_numbered_name(mapping->dataset)))
        return has_many_sources ? "a mapping has an unlimited target for a single, limited source"
                                : "a mapping has %b in a name, but no unlimited target with limited sources";
    uint64_t mapped = has_many_sources ? h5q_mul(target.elements, target.block) : target.elements;
    if (source.is_known && target.is_known && source.elements != mapped)
        return "a mapping selects different numbers of elements in its source and its target";
    return NULL;
}

const char *h5q_storage_problem(const h5q_shape *shape, const h5q_storage *storage) {
    if (may_grow(shape) && !h5q_storage_can_grow(storage))
        return "its maximum shape exceeds its shape, but only chunked, virtual or external storage can grow";
    const char *problem = NULL;
    for (size_t i = 0; i < storage->mapping_count && !problem; i++)
        problem = mapping_problem(&storage->mappings[i], shape);
    return problem;
}
