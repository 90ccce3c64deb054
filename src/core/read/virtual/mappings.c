#include "core/read/virtual/mappings.h"

#include "core/format/dataset_rules.h"
#include "core/io/remote/remote.h"
#include "core/read/warning.h"

#include <inttypes.h>
#include <stdio.h>

enum { NOT_UNLIMITED = H5Q_MAX_RANK, LONGEST_NUMBER = 20 };

typedef struct {
    h5q_array *array;
    h5q_arena *arena;
    h5q_vector list; /* of h5q_resolved_mapping */
    bool first_missing;
    bool is_open_ended[H5Q_MAX_RANK];
    uint64_t reach[H5Q_MAX_RANK]; /* of the unlimited mappings */
    uint64_t least[H5Q_MAX_RANK]; /* that the limited dimensions of all mappings need */
    h5q_error *err;
} resolver;

static unsigned unlimited_dimension(const h5q_region *region) {
    for (unsigned d = 0; region->kind == H5Q_REGION_REGULAR && d < region->rank; d++)
        if (h5q_is_unlimited(region->ranges[d])) return d;
    return NOT_UNLIMITED;
}

h5q_hyperslab_dim h5q_mapping_dim(const h5q_resolved_mapping *resolved, const h5q_region *region,
                                  unsigned d) {
    h5q_hyperslab_dim t = h5q_dim_of(region->ranges[d]);
    if (!h5q_is_unlimited(region->ranges[d])) return t;
    t.start = h5q_coordinate_at(&t, resolved->first);
    t.length = resolved->length;
    return t;
}

/* The coordinates of dimension `d` that the mapping's target spans, as [low, high). */
static void bound_target(const h5q_resolved_mapping *resolved, unsigned d, uint64_t *low, uint64_t *high) {
    const h5q_region *region = &resolved->stored->target;
    *low = region->kind == H5Q_REGION_BLOCKS ? UINT64_MAX : 0;
    *high = region->kind == H5Q_REGION_ALL ? UINT64_MAX : 0;
    if (region->kind == H5Q_REGION_REGULAR) {
        h5q_hyperslab_dim t = h5q_mapping_dim(resolved, region, d);
        *low = t.start;
        *high = h5q_dim_end(&t);
    }
    for (size_t i = 0; region->kind == H5Q_REGION_BLOCKS && i < region->count; i++) {
        *low = h5q_min(*low, region->coordinates[2 * i * region->rank + d]);
        *high = h5q_max(*high, region->coordinates[(2 * i + 1) * region->rank + d] + 1);
    }
}

/* In a name, %b is the block's number and %% is a percent sign. */
static const char *expand(resolver *r, const char *pattern, uint64_t block) {
    size_t signs = 0;
    for (const char *p = pattern; *p; p++) signs += *p == '%';
    if (!signs) return pattern;
    char *name = h5q_arena_alloc(r->arena, strlen(pattern) + signs * LONGEST_NUMBER + 1, r->err), *out = name;
    if (!name) return NULL;
    for (const char *p = pattern; *p; p++) {
        if (p[0] == '%' && p[1] == 'b')
            out += snprintf(out, LONGEST_NUMBER + 1, "%" PRIu64, block);
        else
            *out++ = *p;
        p += p[0] == '%' && (p[1] == 'b' || p[1] == '%');
    }
    *out = '\0';
    return name;
}

static bool name_source(resolver *r, h5q_resolved_mapping *resolved, uint64_t block) {
    resolved->file = expand(r, resolved->stored->file, block);
    resolved->dataset = expand(r, resolved->stored->dataset, block);
    return h5q_ok(r->err);
}

static bool add_resolved(resolver *r, h5q_resolved_mapping resolved) {
    resolved.order = r->list.count;
    h5q_resolved_mapping *added = h5q_vector_push(&r->list, sizeof resolved, r->err);
    if (added) *added = resolved;
    return added;
}

typedef enum { MISSING, PRESENT, DAMAGED } source_state;

/* If the source is present and has dimension `d`, that sets `extent`. Damage is left for the read to report.
 */
static source_state probe_source(resolver *r, const h5q_resolved_mapping *resolved, unsigned d,
                                 uint64_t *extent) {
    const h5q_array *source =
        r->array->external_files->open_source(r->array, resolved->file, resolved->dataset, r->err);
    if (source) {
        if (d < source->shape.rank) *extent = source->shape.dims[d];
        r->array->external_files->close_source(source);
        return PRESENT;
    }
    h5q_status code = r->err->code;
    if (code != H5Q_CORRUPT && code != H5Q_TRUNCATED && code != H5Q_NOT_HDF5) return MISSING;
    h5q_warn_once(r->array, H5Q_DAMAGED_SOURCE, "a virtual dataset may be longer than it seems: %s",
                  r->err->what);
    h5q_clear(r->err);
    return DAMAGED;
}

/* Both selections are unlimited: the source's present extent says how many positions there are. */
static uint64_t add_growing_source(resolver *r, h5q_resolved_mapping resolved, unsigned d) {
    uint64_t extent = 0;
    source_state state = name_source(r, &resolved, 0) ? probe_source(r, &resolved, d, &extent) : MISSING;
    h5q_hyperslab_dim t = h5q_dim_of(resolved.stored->source.ranges[d]);
    resolved.length = h5q_positions_below(&t, extent);
    bool is_required = r->array->space->options->require_sources && h5q_ok(r->err);
    resolved.lacks_length = state == DAMAGED || (state == MISSING && is_required);
    if (state != MISSING || is_required) add_resolved(r, resolved);
    return resolved.length;
}

/* Source 0, 1, ... each fill one block of the target. */
static uint64_t add_numbered_sources(resolver *r, h5q_resolved_mapping resolved, h5q_range target) {
    if (!h5q_is_numbered_name(resolved.stored->file) && !h5q_is_numbered_name(resolved.stored->dataset))
        return h5q_fail(r->err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                        "virtual mappings: an unlimited target has a single, limited source");
    uint64_t gap = r->first_missing ? 0 : r->array->space->options->virtual_gap, found = 0;
    source_state state = MISSING;
    for (uint64_t block = 0; block - found <= gap && name_source(r, &resolved, block); block++) {
        source_state before = state;
        state = probe_source(r, &resolved, NOT_UNLIMITED, &(uint64_t){0});
        if (h5q_is_denied_or_absent(r->err)) {
            h5q_warn_once(r->array, H5Q_DENIED_SOURCE,
                          "access to virtual source %s is denied, which is how S3 may report a missing file; "
                          "it is taken to be missing",
                          resolved.file);
            h5q_clear(r->err);
        }
        if (state == MISSING) continue;
        /* In one damaged file, every number may look like a damaged source. */
        if (state == DAMAGED && before == DAMAGED && !h5q_is_numbered_name(resolved.stored->file)) break;
        resolved.first = h5q_mul(block, target.block);
        resolved.length = target.block;
        add_resolved(r, resolved);
        found = block + 1;
    }
    return h5q_mul(found, target.block);
}

static void extend(resolver *r, unsigned d, h5q_range target, uint64_t positions) {
    h5q_hyperslab_dim t = h5q_dim_of(target);
    t.length = positions;
    uint64_t reach = r->first_missing && positions ? h5q_coordinate_at(&t, positions) : h5q_dim_end(&t);
    if (!r->is_open_ended[d]) r->reach[d] = reach;
    r->reach[d] = r->first_missing ? h5q_min(r->reach[d], reach) : h5q_max(r->reach[d], reach);
    r->is_open_ended[d] = true;
}

static bool resolve_mapping(resolver *r, const h5q_mapping *mapping) {
    const h5q_region *target = &mapping->target;
    if (target->kind == H5Q_REGION_POINTS || mapping->source.kind == H5Q_REGION_POINTS ||
        (target->rank && target->rank != r->array->shape.rank))
        return h5q_fail(r->err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                        "virtual mappings: a selection has the wrong kind or rank");
    h5q_resolved_mapping resolved = {.stored = mapping};
    for (unsigned d = 0; d < target->rank; d++) {
        uint64_t low, high;
        bound_target(&resolved, d, &low, &high);
        r->least[d] = h5q_max(r->least[d], high);
    }
    unsigned d = unlimited_dimension(target), source_d = unlimited_dimension(&mapping->source);
    if (d == NOT_UNLIMITED) return name_source(r, &resolved, 0) && add_resolved(r, resolved);
    extend(r, d, target->ranges[d],
           source_d == NOT_UNLIMITED ? add_numbered_sources(r, resolved, target->ranges[d])
                                     : add_growing_source(r, resolved, source_d));
    return h5q_ok(r->err);
}

static bool set_extent(const resolver *r) {
    h5q_shape *shape = &r->array->shape;
    uint64_t *dims = h5q_arena_array(r->arena, shape->rank, sizeof *dims, r->err);
    if (!dims) return false;
    for (unsigned d = 0; d < shape->rank; d++)
        dims[d] = r->is_open_ended[d] ? h5q_max(r->reach[d], r->least[d]) : shape->dims[d];
    shape->dims = dims;
    shape->elements = shape->is_null ? 0 : h5q_product(dims, shape->rank);
    return shape->elements < UINT64_MAX ||
           h5q_fail(r->err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                    "virtual mappings: the number of elements exceeds 64 bits");
}

static int by_low(const void *a, const void *b) {
    return h5q_compare(((const h5q_resolved_mapping *)a)->low, ((const h5q_resolved_mapping *)b)->low);
}

/* Whether no two mappings share a coordinate of dimension `d`. Leaves them sorted along it. */
static bool lie_apart(h5q_vector *list, unsigned d) {
    h5q_resolved_mapping *mappings = list->items;
    for (size_t i = 0; i < list->count; i++)
        bound_target(&mappings[i], d, &mappings[i].low, &mappings[i].high);
    h5q_vector_sort(list, sizeof *mappings, by_low);
    for (size_t i = 1; i < list->count; i++)
        if (mappings[i].low < mappings[i - 1].high) return false;
    return true;
}

static int compare_sources(const h5q_resolved_mapping *x, const h5q_resolved_mapping *y) {
    int order = strcmp(x->file, y->file);
    return order ? order : strcmp(x->dataset, y->dataset);
}

static int by_source(const void *a, const void *b) {
    const h5q_resolved_mapping *x = a, *y = b;
    int order = compare_sources(x, y);
    return order ? order : h5q_compare(x->order, y->order);
}

/* Mappings that cannot overlap may be read in any order. Source by source, they share its decoded chunks. */
static void number_sources(h5q_vector *list, unsigned rank) {
    unsigned d = 0;
    while (d < rank && !lie_apart(list, d)) d++;
    h5q_resolved_mapping *mappings = list->items;
    h5q_vector_sort(list, sizeof *mappings, by_source);
    for (size_t i = 0, number = 0; i < list->count; i++) {
        number += i && compare_sources(&mappings[i - 1], &mappings[i]) != 0;
        mappings[i].source_number = number;
        if (d < rank) mappings[i].order = i;
    }
}

/* All that a damaged source could have given is lost, and must not pass for the fill value. */
static void stretch_to_extent(h5q_resolved_mapping *resolved, const h5q_shape *shape) {
    unsigned d = unlimited_dimension(&resolved->stored->target);
    h5q_hyperslab_dim t = h5q_dim_of(resolved->stored->target.ranges[d]);
    resolved->length = h5q_positions_below(&t, shape->dims[d]);
}

static bool publish(resolver *r) {
    h5q_resolved_mapping *mappings = r->list.items;
    if (!mappings) return true;
    for (size_t i = 0; i < r->list.count; i++)
        if (mappings[i].lacks_length) stretch_to_extent(&mappings[i], &r->array->shape);
    number_sources(&r->list, r->array->shape.rank);
    for (size_t i = 0; i < r->list.count; i++)
        bound_target(&mappings[i], 0, &mappings[i].low, &mappings[i].high);
    h5q_vector_sort(&r->list, sizeof(h5q_resolved_mapping), by_low);
    for (size_t i = 0; i < r->list.count; i++)
        mappings[i].highest = h5q_max(mappings[i].high, i ? mappings[i - 1].highest : 0);
    r->array->resolved = (void *)h5q_arena_copy(r->arena, mappings, r->list.count * sizeof *mappings, r->err);
    r->array->resolved_count = r->list.count;
    return r->array->resolved;
}

bool h5q_resolve_mappings(h5q_array *array, h5q_arena *arena, h5q_error *err) {
    resolver r = {.array = array,
                  .arena = arena,
                  .first_missing = array->space->options->virtual_first_missing,
                  .err = err};
    for (size_t i = 0; i < array->storage.mapping_count && resolve_mapping(&r, &array->storage.mappings[i]);)
        i++;
    bool succeeded = h5q_ok(err) && set_extent(&r) && publish(&r);
    h5q_vector_free(&r.list);
    return succeeded;
}
