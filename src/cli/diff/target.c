#include "cli/diff/target.h"

#include "base/checked.h"

#include <inttypes.h>

/* Older files list the blocks of a regular selection, so up to this many are listed for newer ones too. */
enum { MOST_LISTED_BLOCKS = 1 << 16 };

static void append_object(text *t, catalog *paths, const h5q_object *array, const h5q_reference *reference) {
    h5q_object *elsewhere = reference->file ? h5q_open_reference(array, reference, NULL) : NULL;
    const h5q_object *neighbour = reference->file ? elsewhere : array;
    if (reference->file) text_printf(t, "%s:", reference->file);
    if (!neighbour || !append_path(paths, h5q_describe(neighbour)->file, reference->address, t))
        text_printf(t, "#%" PRIu64, reference->address);
    h5q_close_object(elsewhere);
}

static void append_block(text *t, const uint64_t *first, const uint64_t *last, unsigned rank) {
    for (unsigned d = 0; d < rank; d++) {
        text_printf(t, "%c%" PRIu64, d ? ',' : '[', first[d]);
        if (last[d] != first[d]) text_printf(t, ":%" PRIu64, last[d] + 1);
    }
    text_char(t, ']');
}

/* Blocks that touch are one block. */
static h5q_range joined(h5q_range r) {
    return r.stride == r.block || r.count == 1 ? (h5q_range){r.start, 1, 1, h5q_mul(r.count, r.block)} : r;
}

static void append_regular_block(text *t, const h5q_region *region, uint64_t ordinal) {
    uint64_t first[H5Q_MAX_RANK], last[H5Q_MAX_RANK];
    for (unsigned d = region->rank; d--;) {
        h5q_range r = joined(region->ranges[d]);
        first[d] = r.start + ordinal % r.count * r.stride;
        last[d] = first[d] + r.block - 1;
        ordinal /= r.count;
    }
    append_block(t, first, last, region->rank);
}

static void append_regular(text *t, const h5q_region *region) {
    uint64_t blocks = 1;
    for (unsigned d = 0; d < region->rank; d++) blocks = h5q_mul(blocks, joined(region->ranges[d]).count);
    for (uint64_t i = 0; i < blocks && blocks <= MOST_LISTED_BLOCKS; i++) append_regular_block(t, region, i);
    for (unsigned d = 0; d < region->rank && blocks > MOST_LISTED_BLOCKS; d++) {
        h5q_range r = joined(region->ranges[d]);
        text_printf(t, "(start %" PRIu64 ", stride %" PRIu64 ", count %" PRIu64 ", block %" PRIu64 ")",
                    r.start, r.stride, r.count, r.block);
    }
}

static void append_region(text *t, const h5q_region *region) {
    size_t start = t->size, corners = region->kind == H5Q_REGION_BLOCKS ? 2 : 1;
    if (region->kind == H5Q_REGION_ALL) text_add(t, "[...]");
    if (region->kind == H5Q_REGION_REGULAR) append_regular(t, region);
    for (size_t i = 0; region->coordinates && i < region->count; i++) {
        const uint64_t *first = region->coordinates + i * corners * region->rank;
        append_block(t, first, first + (corners - 1) * region->rank, region->rank);
    }
    if (t->size == start) text_add(t, "[]");
}

void append_target(text *t, catalog *paths, const h5q_object *array, const h5q_reference *reference) {
    if (reference->address == H5Q_NO_ADDRESS) {
        text_add(t, "null");
        return;
    }
    append_object(t, paths, array, reference);
    if (reference->attribute) text_printf(t, "@%s", reference->attribute);
    if (reference->region) append_region(t, reference->region);
}
