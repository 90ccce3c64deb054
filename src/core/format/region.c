#include "core/format/region.h"

static unsigned decode_width(h5q_cursor *c) {
    unsigned width = h5q_u8(c);
    return h5q_need(c, width == 2 || width == 4 || width == 8, "bad field width in a selection") ? width : 8;
}

static bool decode_rank(h5q_cursor *c, h5q_region *region) {
    region->rank = h5q_u32(c);
    return h5q_need(c, region->rank >= 1 && region->rank <= H5Q_MAX_RANK,
                    "a selection's rank is not 1 to 32");
}

static void decode_coordinates(h5q_cursor *c, h5q_arena *arena, unsigned width, unsigned corners,
                               h5q_region *region) {
    region->count = h5q_uint(c, width);
    uint64_t total = h5q_mul(region->count, (uint64_t)corners * region->rank);
    if (!h5q_has(c, total, width)) return;
    uint64_t *coordinates = h5q_arena_array(arena, total, sizeof *coordinates, c->err);
    for (size_t i = 0; coordinates && i < total; i++) {
        coordinates[i] = h5q_uint(c, width);
        if (i / region->rank % corners)
            h5q_need(c, coordinates[i] >= coordinates[i - region->rank] && coordinates[i] < UINT64_MAX,
                     "a block ends before it starts");
    }
    region->coordinates = coordinates;
}

static void decode_ranges(h5q_cursor *c, h5q_arena *arena, unsigned width, h5q_region *region) {
    h5q_range *ranges = h5q_arena_array(arena, region->rank, sizeof *ranges, c->err);
    for (unsigned d = 0; ranges && d < region->rank; d++) {
        h5q_range *r = &ranges[d];
        r->start = h5q_uint(c, width);
        r->stride = h5q_uint(c, width);
        r->count = h5q_uint_or_none(c, width);
        r->block = h5q_uint_or_none(c, width);
        h5q_need(c, r->count <= 1 || (r->stride >= r->block && r->block > 0 && r->block != H5Q_UNLIMITED),
                 "the blocks of a selection overlap");
    }
    region->ranges = ranges;
}

/* Where the stated length puts the end of the selection. */
static uint64_t decode_end(h5q_cursor *c) {
    uint32_t length = h5q_u32(c);
    return (uint64_t)c->position + length;
}

/* libhdf5 ignores the length, so a writer may have it wrong. But one that covers further bytes that are
 * really there shows that the rank or the count is too small. */
static void check_end(h5q_cursor *c, uint64_t end) {
    h5q_need(c, end <= c->position || end > c->size, "a selection is shorter than its stated length");
}

static void decode_points(h5q_cursor *c, h5q_arena *arena, uint32_t version, h5q_region *region) {
    h5q_need(c, version == 1 || version == 2, "unknown version of a point selection");
    unsigned width = sizeof(uint32_t);
    uint64_t end = 0;
    if (version == 1) {
        h5q_skip(c, H5Q_SELECTION_1_RESERVED);
        end = decode_end(c);
    } else {
        width = decode_width(c);
    }
    region->kind = H5Q_REGION_POINTS;
    if (!decode_rank(c, region)) return;
    decode_coordinates(c, arena, width, 1, region);
    check_end(c, end);
}

static void decode_hyperslab(h5q_cursor *c, h5q_arena *arena, uint32_t version, h5q_region *region) {
    h5q_need(c, version >= 1 && version <= 3, "unknown version of a hyperslab selection");
    unsigned flags = version > 1 ? h5q_u8(c) : 0;
    h5q_need(c, !(flags & ~(unsigned)H5Q_STORED_IS_REGULAR), "unknown flags in a selection");
    unsigned width = version == 1 ? sizeof(uint32_t) : sizeof(uint64_t);
    uint64_t end = 0;
    if (version == 1) h5q_skip(c, H5Q_SELECTION_1_RESERVED);
    if (version == 3)
        width = decode_width(c);
    else
        end = decode_end(c);
    region->kind = flags & H5Q_STORED_IS_REGULAR ? H5Q_REGION_REGULAR : H5Q_REGION_BLOCKS;
    if (!decode_rank(c, region)) return;
    if (region->kind == H5Q_REGION_REGULAR)
        decode_ranges(c, arena, width, region);
    else
        decode_coordinates(c, arena, width, 2, region);
    check_end(c, end);
}

bool h5q_decode_region(h5q_cursor *c, h5q_arena *arena, h5q_region *region) {
    uint32_t kind = h5q_u32(c), version = h5q_u32(c);
    *region = (h5q_region){.kind = kind == H5Q_STORED_ALL ? H5Q_REGION_ALL : H5Q_REGION_NONE};
    h5q_need(c, kind <= H5Q_STORED_ALL, "unknown kind of selection");
    if (kind == H5Q_STORED_POINTS)
        decode_points(c, arena, version, region);
    else if (kind == H5Q_STORED_HYPERSLAB)
        decode_hyperslab(c, arena, version, region);
    else if (h5q_need(c, version == 1, "unknown version of a selection"))
        h5q_skip(c, H5Q_WHOLE_SELECTION_RESERVED);
    return h5q_ok(c->err);
}
