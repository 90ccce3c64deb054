#include "cli/text/reference_text.h"

#include "core/base/checked.h"
#include "core/base/error.h"
#include "core/model/path_names.h"

const h5q_path_index *paths_in_order(h5q_file *file, h5q_order order, bool descending) {
    h5q_error error;
    const h5q_path_index *paths = h5q_index_paths(file, order, descending, h5q_clear(&error));
    if (!paths) out_of_memory();
    return paths;
}

const h5q_path_index *paths_by_name(h5q_file *file) {
    return paths_in_order(file, H5Q_BY_NAME, false);
}

bool append_indexed_path(text *out, const h5q_path_index *paths, uint64_t address) {
    size_t length = h5q_spell_path(paths, address, false, NULL);
    if (length) out->size += h5q_spell_path(paths, address, false, text_reserve(out, length));
    return length;
}

void append_escaped_name(text *out, const char *name) {
    char *end = text_reserve(out, h5q_spell_name(name, true, NULL));
    out->size += h5q_spell_name(name, true, end);
}

bool may_hide_target(const h5q_path_index *paths, h5q_error *cause) {
    const h5q_error *damage = h5q_path_index_damage(paths);
    if (!damage) return false;
    *cause = *damage;
    h5q_explain(cause, "a reference's target may be in a damaged part of the file");
    return true;
}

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

static bool append_foreign_path(text *out, const h5q_object *array, const h5q_reference *reference) {
    text_printf(out, "%s:", reference->file);
    h5q_object *target = h5q_open_reference(array, reference, NULL);
    bool has_path =
        target && append_indexed_path(out, paths_by_name(h5q_describe(target)->file), reference->address);
    h5q_close_object(target);
    return has_path;
}

bool append_target_text(text *out, const h5q_object *array, const h5q_reference *reference,
                        h5q_error *error) {
    const h5q_path_index *paths = reference->file ? NULL : paths_by_name(h5q_describe(array)->file);
    bool has_path = paths ? append_indexed_path(out, paths, reference->address)
                          : append_foreign_path(out, array, reference);
    if (!has_path) {
        if (paths && may_hide_target(paths, error)) return false;
        text_char(out, '#');
        text_unsigned(out, reference->address);
    }
    if (reference->region) append_region(out, reference->region);
    if (reference->attribute) text_printf(out, "@%s", reference->attribute);
    return true;
}
