/* Each selection is stored in the oldest version that can hold it. */
#include "core/format/encoders.h"
#include "core/format/region.h"

enum { NARROW = 4, WIDE = 8 };

static void encode_whole(h5q_image *out, unsigned kind) {
    h5q_put_u32(out, kind);
    h5q_put_u32(out, 1);
    h5q_extend(out, H5Q_WHOLE_SELECTION_RESERVED);
}

static void encode_ranges(h5q_image *out, const h5q_region *region) {
    enum { VERSION = 2, FIELDS = 4 };
    h5q_put_u32(out, H5Q_STORED_HYPERSLAB);
    h5q_put_u32(out, VERSION);
    h5q_put_u8(out, H5Q_STORED_IS_REGULAR);
    h5q_put_u32(out, sizeof(uint32_t) + (size_t)region->rank * FIELDS * WIDE);
    h5q_put_u32(out, region->rank);
    for (const h5q_range *r = region->ranges; r < region->ranges + region->rank; r++) {
        h5q_require(out->err, r->count <= 1 || r->stride >= h5q_max(r->block, 1),
                    "the blocks of a hyperslab overlap");
        h5q_put_u64(out, r->start);
        h5q_put_u64(out, h5q_max(r->stride, 1));
        h5q_put_u64(out, r->count);
        h5q_put_u64(out, r->block);
    }
}

static void encode_list(h5q_image *out, const h5q_region *region) {
    enum { WIDE_POINTS = 2, WIDE_BLOCKS = 3, NO_FLAGS = 0 };
    bool of_points = region->kind == H5Q_REGION_POINTS;
    size_t numbers = region->count * region->rank * (of_points ? 1 : 2);
    unsigned width = NARROW;
    for (size_t i = 0; i < numbers; i++)
        if (region->coordinates[i] > UINT32_MAX) width = WIDE;

    h5q_put_u32(out, of_points ? H5Q_STORED_POINTS : H5Q_STORED_HYPERSLAB);
    if (width == NARROW) {
        h5q_put_u32(out, 1);
        h5q_extend(out, H5Q_SELECTION_1_RESERVED);
        h5q_put_u32(out, sizeof(uint32_t) + (1 + numbers) * NARROW);
    } else {
        h5q_put_u32(out, of_points ? WIDE_POINTS : WIDE_BLOCKS);
        if (!of_points) h5q_put_u8(out, NO_FLAGS);
        h5q_put_u8(out, WIDE);
    }
    h5q_put_u32(out, region->rank);
    h5q_put_uint(out, width, region->count);
    for (size_t i = 0; i < numbers; i++) h5q_put_uint(out, width, region->coordinates[i]);
}

void h5q_encode_region(h5q_image *out, const h5q_region *region) {
    if (region->kind == H5Q_REGION_NONE || region->kind == H5Q_REGION_ALL) {
        encode_whole(out, region->kind == H5Q_REGION_ALL ? H5Q_STORED_ALL : H5Q_STORED_NONE);
        return;
    }
    bool is_regular = region->kind == H5Q_REGION_REGULAR;
    h5q_require(out->err, region->kind <= H5Q_REGION_BLOCKS, "unknown kind of region");
    h5q_require(out->err, region->rank >= 1 && region->rank <= H5Q_MAX_RANK,
                "a region's rank is not 1 to 32");
    if (!h5q_require(out->err, is_regular ? region->ranges != NULL : region->coordinates || !region->count,
                     "a region lacks its coordinates"))
        return;
    if (is_regular)
        encode_ranges(out, region);
    else
        encode_list(out, region);
}
