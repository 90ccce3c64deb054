/* The count matrices of 10x Genomics' Cell Ranger: a group with a sparse matrix that has a row for each
 * feature and a column for each of the `barcodes`. Before version 3 the features are `genes` and
 * `gene_names`; from then on they are the columns of the group `features`. No attribute marks these, so their
 * links do. */
#include "toolkit/decode/sparse.h"

#include <string.h>

static const char *const part_names[] = {"data", "indices", "indptr", "shape", NULL};

static bool is_matrix(const h5q_object *group) {
    if (!group || !h5q_link_resolves(group, "barcodes")) return false;
    for (const char *const *name = part_names; *name; name++)
        if (!h5q_link_resolves(group, *name)) return false;
    return true;
}

static bool is_feature_table(data_view *view) {
    h5q_error ignored;
    return strcmp(h5q_view_name(view), "features") == 0 && h5q_link_resolves(view->object, "id") &&
           is_matrix(h5q_view_try_path(view, h5q_view_parent_path(view, h5q_clear(&ignored))));
}

static bool label_with(data_view *view, unsigned axis, const char *name, const char *link, h5q_error *err) {
    return !h5q_link_resolves(view->object, link) ||
           h5q_label_matrix(view, axis, name, h5q_view_child_path(view, link, err), err);
}

static bool decode_matrix(data_view *view, h5q_error *err) {
    sparse_matrix matrix = {.line_axis = 1};
    matrix.data = h5q_view_open_part(view, "data", err);
    matrix.indices = h5q_view_open_part(view, "indices", err);
    matrix.pointers = h5q_view_open_part(view, "indptr", err);
    uint64_t dims[2];
    if (!h5q_read_matrix_shape(h5q_view_open_part(view, "shape", err), dims, err) ||
        !h5q_view_as_sparse(view, matrix, dims, err))
        return false;
    view->class_name = "csc_matrix";
    bool is_old = h5q_link_resolves(view->object, "genes");
    if (!is_old) view->annotations[0] = h5q_view_child_path(view, "features", err);
    return label_with(view, 0, "feature", is_old ? "genes" : "features/id", err) &&
           label_with(view, 1, "barcode", "barcodes", err) &&
           label_with(view, 0, "name", is_old ? "gene_names" : "features/name", err);
}

static bool is_column(const data_view *view, const char *name) {
    if (strcmp(name, "id") == 0 || strcmp(name, "_all_tag_keys") == 0) return false;
    h5q_object *object = h5q_open_relative(view->object, name, NULL);
    const h5q_shape *shape = object ? h5q_describe(object)->shape : NULL;
    /* A link that cannot be opened stays a column, so that reading the table reports it. */
    bool fits = !object || (shape && shape->rank == 1 && shape->elements == view->shape.elements);
    h5q_close_object(object);
    return fits;
}

static bool decode_features(data_view *view, h5q_error *err) {
    const h5q_object *ids = h5q_view_open_part(view, "id", err);
    if (!ids || !h5q_view_set_shape(view, &h5q_describe(ids)->shape->elements, 1, err) ||
        !h5q_view_list_links(view, err))
        return false;
    const char **names = h5q_view_allocate(view, view->member_count + 1, sizeof *names, err);
    if (!names) return false;
    size_t count = 0;
    names[count++] = "id";
    for (size_t i = 0; i < view->member_count; i++)
        if (is_column(view, view->member_names[i])) names[count++] = view->member_names[i];
    view->kind = VIEW_TABLE;
    view->member_names = names;
    view->member_count = count;
    view->class_name = "table";
    return true;
}

static bool applies(data_view *view) {
    return view->kind == VIEW_GROUP && (is_matrix(view->object) || is_feature_table(view));
}

static bool decode(data_view *view, h5q_error *err) {
    return is_matrix(view->object) ? decode_matrix(view, err) : decode_features(view, err);
}

const convention h5q_tenx_convention = {
    .name = "10x", .applies = applies, .decode = decode, .part_names = part_names};
