#include "text/reference_text.h"

#include "base/checked.h"

static void append_span(text *out, uint64_t start, uint64_t stop) {
    text_unsigned(out, start);
    text_char(out, ':');
    if (stop != H5Q_UNLIMITED) text_unsigned(out, stop);
}

/* START:STOP:STEP as in NumPy, which has no blocks; those add a fourth number. */
static void append_range(text *out, h5q_range r) {
    uint64_t length = r.count ? h5q_add(h5q_mul(r.count - 1, r.stride), r.block) : 0;
    append_span(out, r.start, h5q_add(r.start, length));
    if (r.count <= 1 || r.stride == r.block) return;
    text_char(out, ':');
    text_unsigned(out, r.stride);
    if (r.block == 1) return;
    text_char(out, ':');
    text_unsigned(out, r.block);
}

static void append_piece(text *out, const h5q_region *region, size_t index) {
    for (unsigned d = 0; d < region->rank; d++) {
        if (d) text_char(out, ',');
        if (region->kind == H5Q_REGION_REGULAR) {
            append_range(out, region->ranges[d]);
        } else if (region->kind == H5Q_REGION_POINTS) {
            text_unsigned(out, region->coordinates[index * region->rank + d]);
        } else {
            const uint64_t *first = region->coordinates + 2 * index * region->rank;
            append_span(out, first[d], h5q_add(first[region->rank + d], 1));
        }
    }
}

static void append_region(text *out, const h5q_region *region) {
    bool is_listed = region->kind == H5Q_REGION_POINTS || region->kind == H5Q_REGION_BLOCKS;
    size_t pieces = is_listed ? region->count : region->kind == H5Q_REGION_REGULAR;
    text_add(out, region->kind == H5Q_REGION_ALL ? "[..." : "[");
    for (size_t i = 0; i < pieces; i++) {
        if (i) text_char(out, ';');
        append_piece(out, region, i);
    }
    text_char(out, ']');
}

static bool append_foreign_path(text *out, catalog *paths, const h5q_object *array,
                                const h5q_reference *reference) {
    text_printf(out, "%s:", reference->file);
    h5q_object *target = h5q_open_reference(array, reference, NULL);
    bool has_path = target && append_path(paths, h5q_describe(target)->file, reference->address, out);
    h5q_close_object(target);
    return has_path;
}

bool append_reference_text(text *out, catalog *paths, const h5q_object *array, const h5q_reference *reference,
                           h5q_error *error) {
    if (reference->file ? !append_foreign_path(out, paths, array, reference)
                        : !append_path(paths, h5q_describe(array)->file, reference->address, out)) {
        if (!reference->file && may_be_lost(paths, h5q_describe(array)->file, error)) return false;
        text_char(out, '#');
        text_unsigned(out, reference->address);
    }
    if (reference->region) append_region(out, reference->region);
    if (reference->attribute) text_printf(out, "@%s", reference->attribute);
    return true;
}
