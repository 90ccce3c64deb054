#include "format/region.h"

enum { STORED_NONE, STORED_POINTS, STORED_HYPERSLAB, STORED_ALL };
enum { IS_REGULAR = 0x01 };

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

static void decode_points(h5q_cursor *c, h5q_arena *arena, uint32_t version, h5q_region *region) {
    h5q_need(c, version == 1 || version == 2, "unknown version of a point selection");
    unsigned width = version == 1 ? 4 : decode_width(c);
    if (version == 1) h5q_skip(c, 8);
    region->kind = H5Q_REGION_POINTS;
    if (decode_rank(c, region)) decode_coordinates(c, arena, width, 1, region);
}

static void decode_hyperslab(h5q_cursor *c, h5q_arena *arena, uint32_t version, h5q_region *region) {
    h5q_need(c, version >= 1 && version <= 3, "unknown version of a hyperslab selection");
    bool regular = version > 1 && h5q_u8(c) & IS_REGULAR;
    unsigned width = version == 1 ? 4 : version == 2 ? 8 : decode_width(c);
    if (version < 3) h5q_skip(c, version == 1 ? 8 : 4); /* padding and length */
    region->kind = regular ? H5Q_REGION_REGULAR : H5Q_REGION_BLOCKS;
    if (!decode_rank(c, region)) return;
    if (regular)
        decode_ranges(c, arena, width, region);
    else
        decode_coordinates(c, arena, width, 2, region);
}

bool h5q_decode_region(h5q_cursor *c, h5q_arena *arena, h5q_region *region) {
    uint32_t kind = h5q_u32(c), version = h5q_u32(c);
    *region = (h5q_region){.kind = kind == STORED_ALL ? H5Q_REGION_ALL : H5Q_REGION_NONE};
    h5q_need(c, kind <= STORED_ALL, "unknown kind of selection");
    if (kind == STORED_POINTS)
        decode_points(c, arena, version, region);
    else if (kind == STORED_HYPERSLAB)
        decode_hyperslab(c, arena, version, region);
    else
        h5q_skip(c, 8);
    return h5q_ok(c->err);
}
