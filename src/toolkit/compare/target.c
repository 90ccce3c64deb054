#include "toolkit/compare/target.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "toolkit/text/reference_text.h"

#include <stdlib.h>

/* Older files list the blocks of a regular selection, so up to this many are listed for newer ones too. */
enum { MOST_LISTED_BLOCKS = 1 << 16 };

/* Blocks that touch are one block. */
static h5q_range joined(h5q_range r) {
    return r.stride == r.block ? (h5q_range){r.start, 1, 1, h5q_mul(r.count, r.block)} : r;
}

static uint64_t count_blocks(const h5q_region *regular) {
    uint64_t blocks = 1;
    for (unsigned d = 0; d < regular->rank; d++) {
        h5q_range r = joined(regular->ranges[d]);
        blocks = h5q_mul(blocks, r.block == H5Q_UNLIMITED ? H5Q_UNLIMITED : r.count);
    }
    return blocks;
}

static uint64_t *list_corners(const h5q_region *regular, size_t blocks, h5q_error *err) {
    size_t rank = regular->rank;
    uint64_t *corners = h5q_alloc_zeroed(blocks, 2 * rank * sizeof *corners, err);
    for (size_t i = 0; corners && i < blocks; i++) {
        uint64_t *first = corners + 2 * rank * i, *last = first + rank, ordinal = i;
        for (size_t d = rank; d--;) {
            h5q_range r = joined(regular->ranges[d]);
            first[d] = r.start + ordinal % r.count * r.stride;
            last[d] = first[d] + r.block - 1;
            ordinal /= r.count;
        }
    }
    return corners;
}

bool h5q_append_portable_target(h5q_textbuf *t, const h5q_object *array, const h5q_reference *reference,
                                h5q_error *error) {
    if (reference->address == H5Q_NO_ADDRESS) {
        h5q_text_add(t, "null");
        return true;
    }
    const h5q_region *region = reference->region;
    uint64_t blocks = region && region->kind == H5Q_REGION_REGULAR ? count_blocks(region) : 0;
    if (!blocks || blocks > MOST_LISTED_BLOCKS) return h5q_append_target_text(t, array, reference, error);
    uint64_t *corners = list_corners(region, blocks, error);
    if (!corners) return false;
    h5q_reference listed = *reference;
    listed.region = &(h5q_region){H5Q_REGION_BLOCKS, region->rank, NULL, blocks, corners};
    bool is_named = h5q_append_target_text(t, array, &listed, error);
    free(corners);
    return is_named;
}

bool h5q_path_leads_to_both(const h5q_object *const arrays[2], const h5q_reference *const references[2],
                            int side) {
    if (references[0]->file || references[1]->file) return false;
    char *path = h5q_path_of(h5q_describe(arrays[side])->file, references[side]->address, NULL);
    h5q_file *other_file = h5q_describe(arrays[!side])->file;
    h5q_object *other = path ? h5q_open_object(other_file, path, NULL) : NULL;
    bool is_target = other && h5q_describe(other)->file == other_file &&
                     h5q_describe(other)->address == references[!side]->address;
    h5q_close_object(other);
    free(path);
    return is_target;
}
