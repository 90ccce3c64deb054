#include "toolkit/text/reference_text.h"

#include "core/base/checked.h"
#include "core/base/error.h"
#include "core/model/path_names.h"

bool h5q_append_indexed_path(h5q_textbuf *out, const h5q_path_index *paths, uint64_t address) {
    size_t length = h5q_spell_path(paths, address, false, NULL);
    if (length && h5q_text_make_room(out, length))
        out->size += h5q_spell_path(paths, address, false, h5q_text_end(out));
    return length;
}

void h5q_extend_path(h5q_textbuf *out, const char *name) {
    size_t size = out->size;
    bool ends_with_slash = size && out->data[size - 1] == '/' && (size == 1 || out->data[size - 2] != '\\');
    if (!ends_with_slash) h5q_text_char(out, '/');
    if (h5q_text_make_room(out, h5q_spell_name(name, true, NULL)))
        out->size += h5q_spell_name(name, true, h5q_text_end(out));
}

bool h5q_may_hide_target(const h5q_path_index *paths, h5q_error *cause) {
    const h5q_error *damage = h5q_path_index_damage(paths);
    if (!damage) return false;
    *cause = *damage;
    h5q_explain(cause, "a reference's target may be in a damaged part of the file");
    return true;
}

static void append_span(h5q_textbuf *out, uint64_t start, uint64_t stop) {
    h5q_text_unsigned(out, start);
    h5q_text_char(out, ':');
    if (stop != H5Q_UNLIMITED) h5q_text_unsigned(out, stop);
}

/* START:STOP:STEP as in NumPy, which has no blocks; those add a fourth number. */
static void append_range(h5q_textbuf *out, h5q_range r) {
    uint64_t length = r.count ? h5q_add(h5q_mul(r.count - 1, r.stride), r.block) : 0;
    append_span(out, r.start, h5q_add(r.start, length));
    if (r.count <= 1 || r.stride == r.block) return;
    h5q_text_char(out, ':');
    h5q_text_unsigned(out, r.stride);
    if (r.block == 1) return;
    h5q_text_char(out, ':');
    h5q_text_unsigned(out, r.block);
}

static void append_piece(h5q_textbuf *out, const h5q_region *region, size_t index) {
    for (unsigned d = 0; d < region->rank; d++) {
        if (d) h5q_text_char(out, ',');
        if (region->kind == H5Q_REGION_REGULAR) {
            append_range(out, region->ranges[d]);
        } else if (region->kind == H5Q_REGION_POINTS) {
            h5q_text_unsigned(out, region->coordinates[index * region->rank + d]);
        } else {
            const uint64_t *first = region->coordinates + 2 * index * region->rank;
            append_span(out, first[d], h5q_add(first[region->rank + d], 1));
        }
    }
}

static void append_region(h5q_textbuf *out, const h5q_region *region) {
    bool is_listed = region->kind == H5Q_REGION_POINTS || region->kind == H5Q_REGION_BLOCKS;
    size_t pieces = is_listed ? region->count : region->kind == H5Q_REGION_REGULAR;
    h5q_text_add(out, region->kind == H5Q_REGION_ALL ? "[..." : "[");
    for (size_t i = 0; i < pieces; i++) {
        if (i) h5q_text_char(out, ';');
        append_piece(out, region, i);
    }
    h5q_text_char(out, ']');
}

/* NULL if memory runs out, and then `out` has failed. */
static const h5q_path_index *paths_for(h5q_textbuf *out, const h5q_object *object) {
    h5q_error error;
    const h5q_path_index *paths =
        h5q_index_paths(h5q_describe(object)->file, H5Q_BY_NAME, false, h5q_clear(&error));
    if (!paths) h5q_text_fail(out);
    return paths;
}

static bool append_foreign_path(h5q_textbuf *out, const h5q_object *array, const h5q_reference *reference) {
    h5q_text_printf(out, "%s:", reference->file);
    h5q_object *target = h5q_open_reference(array, reference, NULL);
    const h5q_path_index *paths = target ? paths_for(out, target) : NULL;
    bool has_path = paths && h5q_append_indexed_path(out, paths, reference->address);
    h5q_close_object(target);
    return has_path;
}

bool h5q_append_target_text(h5q_textbuf *out, const h5q_object *array, const h5q_reference *reference,
                            h5q_error *error) {
    const h5q_path_index *paths = reference->file ? NULL : paths_for(out, array);
    if (!h5q_text_is_whole(out, error)) return false;
    bool has_path = paths ? h5q_append_indexed_path(out, paths, reference->address)
                          : append_foreign_path(out, array, reference);
    if (!has_path) {
        if (paths && h5q_may_hide_target(paths, error)) return false;
        h5q_text_char(out, '#');
        h5q_text_unsigned(out, reference->address);
    }
    if (reference->region) append_region(out, reference->region);
    if (reference->attribute) h5q_text_printf(out, "@%s", reference->attribute);
    return true;
}
